AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src
AM_CFLAGS = -std=c11 $(WARNINGS) $(HARDENING)
AM_LDFLAGS = $(LINK_HARDENING)
ARFLAGS = cr

include src/config/config.am
include src/log/log.am
include src/lifecycle/drain/drain.am
include src/lifecycle/lifecycle.am
include src/system/system.am

bin_PROGRAMS = lastcall
main_sources = src/main.c src/describe.c \
	src/startup.c src/startup.h src/check.c src/install.c src/once.c
lastcall_SOURCES = $(main_sources) $(config_sources) $(log_sources) $(lifecycle_sources) $(system_sources)
lastcall_LDADD = -lev -linih

# Automake has one compiler for all programs, so this one has a rule of its own.
if STATIC
bin_SCRIPTS = lastcall-static
endif
lastcall-static: $(lastcall_SOURCES) Makefile
	$(AM_V_CCLD)sources=; for file in $(lastcall_SOURCES); do \
		case $$file in *.c) sources="$$sources $(srcdir)/$$file";; esac; done; \
	$(STATIC_CC) $(DEFS) $(AM_CPPFLAGS) $(STATIC_INCLUDES) $(AM_CFLAGS) -Os \
		$(STATIC_TUNING) $(AM_LDFLAGS) -static -s -o $@ $$sources $(STATIC_GLUE) $(STATIC_LIBS)

include src/drill/drill.am

CLEANFILES = lastcall-static

dist_man_MANS = man/lastcall.8 man/lastcall.ini.5 man/lastcall-drill.1 \
	man/lastcall-cloud-run.7 man/lastcall-control.7 man/lastcall-cost.7 \
	man/lastcall-log.7 man/lastcall-recipes.7 \
	man/lastcall-kubernetes.7 man/lastcall-porting.7

EXTRA_DIST = bootstrap Dockerfile.example .clang-format .clang-tidy .dockerignore .flake8 .gitignore

dist-hook:
	$(srcdir)/packaging/copy-sources $(srcdir) $(distdir) examples man packaging src tests

.PHONY: release image
release: distdir
	$(srcdir)/packaging/release $(distdir) $(srcdir) release

# For this machine alone, from the file that is already built. `make image ENGINE=podman` works too.
ENGINE = docker
image: lastcall-static
	$(srcdir)/packaging/image $(VERSION) lastcall-$(VERSION).oci.tar lastcall-static
	$(ENGINE) load --input lastcall-$(VERSION).oci.tar

clean-local:
	rm -rf release lastcall-$(VERSION).oci.tar

include tests/tests.am
