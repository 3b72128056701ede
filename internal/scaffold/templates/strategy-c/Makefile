CLANG ?= clang
SOURCES := $(wildcard *.c *.cpp)
FLAGS := --target=wasm32 -O2 -ffreestanding -nostdlib -fno-exceptions -fno-rtti -mbulk-memory
# With the stack first, overflowing it traps instead of overwriting data.
LINK := -Wl,--no-entry,--stack-first,-z,stack-size=1048576

strategy.wasm: $(SOURCES) $(wildcard *.h) Makefile
	$(CLANG) $(FLAGS) $(LINK) -o $@ $(SOURCES)

.PHONY: lint
lint:
	$(CLANG) $(FLAGS) -fsyntax-only -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror $(SOURCES)
