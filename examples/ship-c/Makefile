TUNERD = tunerd
CFLAGS = -std=c99 -O3 -Wall -Wextra

transpose: main.c transpose.c tuned.h
	$(CC) $(CFLAGS) -o $@ main.c transpose.c

tuned.h: tune.toml transpose.c
	"$(TUNERD)" run tune.toml
	"$(TUNERD)" export tune.toml --output $@
