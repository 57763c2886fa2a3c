"""Real, throwaway PostgreSQL servers for the tests and the benchmark."""
