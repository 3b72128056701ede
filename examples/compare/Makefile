TUNERD = tunerd

.PHONY: all clang-executor

all: mine clang-executor
	$(MAKE) -C mine

mine:
	"$(TUNERD)" new strategy --lang c $@

clang-executor:
	go build -o $@ ./clang
