# The front door to the CMake build. BUILD=dir keeps several builds side by side; ./configure chooses their options.
BUILD ?= build

# Ninja uses every core unless make was given a number of jobs.
NINJA = ninja -C $(BUILD) $(filter-out -j,$(filter -j%,$(MAKEFLAGS)))

.PHONY: all library regen-pegen install clean
.NOTPARALLEL:

all: library $(BUILD)/build.ninja
	@$(NINJA)

library:
	@tools/setup/library.sh $(BUILD) "$(STDLIB)"

$(BUILD)/build.ninja: | library
	@cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING

regen-pegen: $(BUILD)/build.ninja
	@$(NINJA) generate_pegen

install: all
	@cmake --install $(BUILD)

clean:
	@if [ -f $(BUILD)/build.ninja ]; then $(NINJA) -t clean; fi
