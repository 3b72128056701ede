package nvrtc

import (
	"embed"
	"sync"
)

//go:embed headers
var headerFiles embed.FS

// standIns maps each file in headers/ to the names it answers to. NVRTC has no
// standard library, but kernels written for nvcc include parts of one.
var standIns = map[string][]string{
	"integers.h":  {"stdint.h", "cstdint", "inttypes.h", "cinttypes"},
	"builtin.h":   {"stddef.h", "cstddef", "stdio.h", "cstdio", "stdlib.h", "cstdlib", "string.h", "cstring", "assert.h", "cassert", "stdbool.h", "iostream"},
	"math.h":      {"math.h", "cmath", "float.h", "cfloat", "limits.h", "climits"},
	"templates.h": {"type_traits", "limits", "utility", "algorithm"},
	"cub.h":       {"cub/cub.cuh"},
}

var standardHeaders = sync.OnceValues(func() ([]*byte, []*byte) {
	var names, texts []string
	for file, aliases := range standIns {
		text, err := headerFiles.ReadFile("headers/" + file)
		if err != nil {
			panic(err)
		}
		for _, alias := range aliases {
			names, texts = append(names, alias), append(texts, string(text))
		}
	}
	return cStrings(names), cStrings(texts)
})
