# The front door to the CMake build. BUILD=dir keeps several builds side by side; ./configure chooses their options.
#
#   make                       build $(BUILD)/imugi (STDLIB=dir names the Python 3.12 library to take)
#   make run [ARGS=...]        set up, build, and run an example or ARGS
#   make test [ARGS=...]       set up, build, and run the tests (ARGS: some files or folders of them)
#   make test-packages         install real packages with binary extensions and try them (PART=quick: the main ones)
#   make bench [PEER=python]   time the programs in bench/, beside PEER if given (ARGS: some of them)
#   make bench-sweep [PEER=..] time single operations beside PEER or python3.12, worst first (ARGS: --help)
#   make bench-cliffs          check that time and memory grow as the job does (ARGS: some of the jobs)
#   make conformance TESTS=dir score Imugi on CPython's test package, against PEER or python3.12 (ARGS: some modules)
#   make libimugi              build $(BUILD)/libimugi.so, for embedding
#   make format, make lint     tidy and check the sources
#   make regen-pegen           generate the parser from grammar/
#   make install               install under ./configure's --prefix, or PREFIX=dir (DESTDIR=dir stages it)
#   make package               pack a .deb and a relocatable archive into $(BUILD)/packages
#   make try-install           pack them, and try each as its user would
#   make fuzz [SECONDS=n]      fuzz the parsers and native functions, in build-fuzz (ARGS: some targets)
#   make soak [PEER=python]    run a Flask service under wrk for twenty minutes (ARGS="--minutes 2")
#   make clean
BUILD ?= build
IMUGI = $(BUILD)/imugi

# Ninja uses every core unless make was given a number of jobs.
NINJA = ninja -C $(BUILD) $(filter-out -j,$(filter -j%,$(MAKEFLAGS)))

.PHONY: all setup test-setup library run test test-packages bench bench-sweep bench-cliffs conformance format lint regen-pegen
.PHONY: libimugi install package try-install fuzz soak clean
.NOTPARALLEL:

all: library $(BUILD)/build.ninja
	@$(NINJA)

setup:
	@tools/setup/packages.sh

library:
	@tools/setup/library.sh $(BUILD) "$(STDLIB)"

$(BUILD)/build.ninja: | library
	@tools/setup/packages.sh --check
	@cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING

run: setup all
	@$(IMUGI) $(or $(ARGS),examples/tour.py)

test-setup: setup
	@tools/setup/packages.sh tests/packages.txt

test: test-setup all
	@$(NINJA) c_tests embedding_example interface_host
	@$(IMUGI) tests/python/run.py $(or $(ARGS),$(BUILD)/c_tests tests/python)

test-packages: test-setup all
	@tools/setup/packages.sh tests/packages/tools.txt
	@tests/packages/run.sh $(IMUGI) $(or $(PART),full) $(ARGS)

bench: all
	@$(IMUGI) bench/run.py $(if $(PEER),--peer $(PEER)) $(ARGS)

bench-sweep: all
	@$(IMUGI) bench/sweep/sweep.py $(if $(PEER),--peer $(PEER)) $(ARGS)

bench-cliffs: all
	@$(IMUGI) bench/cliffs/cliffs.py $(if $(PEER),--peer $(PEER)) $(ARGS)

conformance: all
	@$(IMUGI) tools/conformance/run.py $(if $(PEER),--peer $(PEER)) \
		"$(or $(TESTS),$(error Name CPython's test package: TESTS=dir))" $(ARGS)

format:
	@tools/lint/lint.sh --format

lint: $(BUILD)/build.ninja
	@$(NINJA) generate sysconfig_header
	@tools/lint/lint.sh $(BUILD)

regen-pegen: $(BUILD)/build.ninja
	@$(NINJA) generate_pegen

libimugi: all
	@$(NINJA) libimugi

# libimugi is installed too, if it has ever been built.
install: all $(if $(wildcard $(BUILD)/libimugi.so),libimugi)
	@umask 022 && cmake --install $(BUILD) $(if $(PREFIX),--prefix "$$(realpath -ms "$(PREFIX:~/%=$(HOME)/%)")")

package: libimugi
	@tools/package/build.sh $(BUILD)

try-install: test-setup package
	@for package in $(BUILD)/packages/*; do tools/package/try.sh "$$package" || exit; done

# It needs a build of its own kind, so BUILD is not used.
fuzz: setup
	@tools/setup/packages.sh tools/fuzz/packages.txt
	@[ -f build-fuzz/options.cmake ] || ./configure --with-fuzzer CC=clang BUILD=build-fuzz
	@$(MAKE) --no-print-directory all BUILD=build-fuzz
	@build-fuzz/imugi tools/fuzz/fuzz.py $(if $(SECONDS),--seconds $(SECONDS)) $(ARGS)

soak: all
	@tools/setup/packages.sh bench/soak/packages.txt
	@$(IMUGI) bench/soak/soak.py $(if $(PEER),--peer $(PEER)) $(ARGS)

clean:
	@if [ -f $(BUILD)/build.ninja ]; then $(NINJA) -t clean; fi
