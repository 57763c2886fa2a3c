EXTENSION = snowflake
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" snowflake.control)

MODULE_big = snowflake
OBJS = $(patsubst %.cpp,%.o,$(sort $(wildcard src/*/*.cpp)))

# The install script is these parts, in this order.
PARTS = header layouts ids status uuids base62 roles short_codes \
	convert_catalog convert_checks convert machines counters idempotency privileges
DATA_built = sql/snowflake--$(EXTVERSION).sql
DATA = $(wildcard sql/snowflake--*--*.sql)

REGRESS = $(sort $(basename $(notdir $(wildcard expected/*.out))))
REGRESS_OPTS = --load-extension=snowflake --encoding=UTF8 --no-locale

# WERROR=-Werror makes warnings fatal.
PG_CPPFLAGS = -Isrc -isystem $(includedir_server)
PG_CXXFLAGS = -std=c++20 -fno-exceptions -fno-rtti -fno-plt -fvisibility=hidden \
	-Wextra -Wshadow -Wconversion $(WERROR)
SHLIB_LINK = -lstdc++ -lcrypto -lm

# PGXS would compile JIT bitcode without the flags above, and nothing here gains from inlining.
override with_llvm = no
override autodepend = yes

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

$(DATA_built): $(PARTS:%=sql/install/%.sql)
	cat $^ > $@

.PHONY: bench faults dist deb
bench faults dist deb:
	scripts/$@
