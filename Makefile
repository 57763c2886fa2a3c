EXTENSION = snowflake
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" snowflake.control)

MODULE_big = snowflake
OBJS = $(patsubst %.cpp,%.o,$(sort $(wildcard src/*/*.cpp)))

# The scripts are put together from parts, in this order. An update runs the common parts with
# CREATE OR REPLACE, so a function or view is written once.
OPENING_PARTS = $(addprefix setup/,header internal_schema ddl own_tables privileges)
PARTITION_PARTS = $(addprefix partitions/,keys ranges strays make age expire maintain)
COMMON_PARTS = $(addprefix setup/,statements locks) \
	$(addprefix ids/,layouts ids status defaults check) \
	uuids/uuids ids/time_filters \
	$(addprefix codes/,base62 keys short_codes prefixed) \
	idempotency/idempotency \
	$(addprefix fleet/,machines counters check) \
	$(addprefix convert/,trees catalog also candidates attributes indexes remake dependents \
		narrowings suspects blockers checks warnings old_sequences sequences sequence_checks \
		widening_plan sequence_plan revert_plan key_plan plan locks run leftovers) \
	$(addprefix online/,plan procedure check) \
	$(PARTITION_PARTS) partitions/check \
	$(addprefix setup/,copy check)
INSTALL_PARTS = $(OPENING_PARTS) setup/not_over_portable setup/roles ids/layout_type \
	$(addsuffix /tables,ids codes fleet idempotency convert) $(COMMON_PARTS) \
	setup/open_functions setup/new_privileges
UPDATE_PARTS = $(OPENING_PARTS) ../update/before $(COMMON_PARTS) ../update/after setup/open_functions

RELEASES = 0.1.0 0.2.0 0.3.0
INSTALL_SQL = sql/snowflake--$(EXTVERSION).sql
UPDATE_SQL = $(RELEASES:%=sql/snowflake--%--$(EXTVERSION).sql)
DATA_built = $(INSTALL_SQL) $(UPDATE_SQL)

REGRESS = $(sort $(basename $(notdir $(wildcard expected/*.out))))
REGRESS_OPTS = --load-extension=snowflake --encoding=UTF8 --no-locale

# WERROR=-Werror makes warnings fatal, and checks destructors (below). The tests use DEFINES for
# src/server/pause.h, and SANITIZE. Packages pass their flags in the environment.
PG_CPPFLAGS += -Isrc -isystem $(includedir_server) $(DEFINES)
PG_CXXFLAGS += -std=c++20 $(if $(WERROR),,-fno-exceptions) -fno-rtti -fno-plt -fvisibility=hidden \
	-Wextra -Wshadow -Wconversion $(WERROR) $(SANITIZE)
PG_LDFLAGS += $(SANITIZE)
SHLIB_LINK = -lstdc++ -lcrypto -lm

# PGXS would compile JIT bitcode without the flags above, and nothing here gains from inlining.
override with_llvm = no
override autodepend = yes

# The portable edition needs no server and no compiler.
PORTABLE_PARTS = opening state layouts base62 copies generator ids uuids codes cipher keys public_ids \
	claim_checks claims idempotency for_partitions \
	$(addprefix ../install/,setup/ddl setup/locks $(PARTITION_PARTS)) comments obsolete privileges \
	restores closing
PORTABLE_SQL = build/snowflake-portable.sql

ifneq ($(MAKECMDGOALS),portable)
PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)
endif

# A server built with Meson and without LLVM names no C++ compiler, and no flags for one.
ifeq ($(strip $(CXX)),)
CXX = c++
override CXXFLAGS := -O2 -g -Wall -fno-strict-aliasing -fwrapv $(CXXFLAGS)
endif

# With exceptions on, the compiler adds code to unwind the stack wherever an object with a
# destructor lives across a call that it can't see into. Those are the places that an error skips.
ifneq ($(WERROR),)
all: no-destructors
endif
no-destructors: $(OBJS)
	@! nm -Au $^ | grep -E '_Unwind_Resume|__cxa_throw' || \
		{ echo 'These break the rules at the top of src/server/postgres.h.' >&2; exit 1; }

# Stored settings and catalogs also know the library as snowflake_planner. Scripts of earlier
# releases must go, or a database's owner could still run them as a superuser.
LINK = $(DESTDIR)$(pkglibdir)/snowflake_planner$(DLSUFFIX)
OLD_SCRIPTS = $(foreach old,$(RELEASES),snowflake--$(old).sql $(RELEASES:%=snowflake--%--$(old).sql))
install: install-link remove-old-scripts
install-link: install-lib
	ln -sf snowflake$(DLSUFFIX) '$(LINK)'
remove-old-scripts:
	rm -f $(OLD_SCRIPTS:%='$(DESTDIR)$(datadir)/extension/%')
uninstall: uninstall-link
uninstall-link:
	rm -f '$(LINK)'

# CONTRIBUTING.md explains the placeholders.
FORMATS = sql/install/setup/fixed_formats.sql
FILL = -e '/^ *@fixed_formats@$$/{r $(FORMATS)' -e 'd}'
FOR_EXTENSION = $(FILL) -e 's/@internal@/snowflake_internal/g; s/@schema@/@extschema@/g' \
	-e 's/@layout@/@extschema@.snowflake_layout/g'
FOR_PORTABLE = $(FILL) -e 's/@internal@|@extschema@/snowflake_portable/g; s/@layout@/text/g'
PARTS = $(filter-out $(FORMATS),$^)
REPLACING = -e 's/^CREATE (FUNCTION|PROCEDURE|VIEW)/CREATE OR REPLACE \1/'

$(INSTALL_SQL): $(INSTALL_PARTS:%=sql/install/%.sql) $(FORMATS)
	sed -E $(FOR_EXTENSION) $(PARTS) > $@

$(UPDATE_SQL): $(UPDATE_PARTS:%=sql/install/%.sql) $(FORMATS)
	sed -E $(FOR_EXTENSION) $(REPLACING) $(PARTS) > $@

portable: $(PORTABLE_PARTS:%=sql/portable/%.sql) $(FORMATS)
	mkdir -p $(dir $(PORTABLE_SQL))
	sed -E $(FOR_PORTABLE) $(REPLACING) $(PARTS) > $(PORTABLE_SQL)

.DELETE_ON_ERROR:
.PHONY: no-destructors install-link remove-old-scripts uninstall-link portable
.PHONY: bench faults fuzz dist deb rpm image
bench faults fuzz dist deb rpm image:
	scripts/$@
