-- Orders that a client can retry safely. Run it as the database's owner.

CREATE EXTENSION IF NOT EXISTS snowflake;
CREATE SCHEMA shop;

CREATE TABLE shop.orders (
    id bigint PRIMARY KEY DEFAULT snowflake_id(),
    customer text NOT NULL,
    item text NOT NULL
);

CREATE TABLE shop.charges (
    id bigint PRIMARY KEY DEFAULT snowflake_id(),
    order_id bigint NOT NULL REFERENCES shop.orders,
    cents integer NOT NULL CHECK (cents > 0)
);

-- Claim, work and completion commit together, so a crash leaves either all of them or none.
-- The client makes up request_key once, and sends it with every try. Returns an HTTP status.
CREATE FUNCTION shop.place_order(
    buyer text, request_key text, request jsonb, OUT http_status integer, OUT body jsonb
) LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    -- A scope for each customer keeps one from replaying another's response.
    scope text := 'orders/' || buyer;
    claim record := idempotency_claim(scope, request_key, request);
    new_id bigint;
BEGIN
    CASE claim.status
    WHEN 'new' THEN
        INSERT INTO shop.orders (customer, item) VALUES (buyer, request ->> 'item')
        RETURNING id INTO new_id;
        INSERT INTO shop.charges (order_id, cents) VALUES (new_id, (request ->> 'cents')::integer);
        http_status := 201;
        body := jsonb_build_object('order_id', new_id::text);
        PERFORM idempotency_complete(scope, request_key, claim.token, body);
    WHEN 'replay' THEN
        http_status := 200;
        body := claim.response;
    WHEN 'in_progress' THEN
        http_status := 409;
        body := jsonb_build_object('error', 'this order is being placed; try again shortly');
    WHEN 'mismatch' THEN
        http_status := 422;
        body := jsonb_build_object('error', 'this key was used for a different order');
    END CASE;
END
$$;
