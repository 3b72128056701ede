package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/sdk/lookup"
)

// query is one lookup, and the id in the configuration that answers it, or 0 for none.
type query struct {
	Why, Kernel, Device string
	Size                []int64
	ID                  int64
}

const strictFlags = " -Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wshadow -Wcast-qual -Wundef -Werror"

var headerCompilers = []string{
	"gcc -x c -std=c99 -O2 -ffast-math -Wstrict-prototypes",
	"g++ -x c++ -std=c++11 -O1 -Wold-style-cast -Wzero-as-null-pointer-constant -fsanitize=undefined -fsanitize-undefined-trap-on-error",
	"clang -x c -std=c99",
	"clang++ -x c++ -std=c++20 -Wold-style-cast -Wzero-as-null-pointer-constant",
}

// withHeader exports table.json as a header, and gives check each compiler's output of a main function.
func (p *project) withHeader(t *testing.T, compilers []string, body string, check func(t *testing.T, output string)) {
	p.tunerd(0, "export", "table.json", "-o", "tuned.h")
	p.write("main.c", "#include \"tuned.h\"\n#include \"tuned.h\"\n#include <stdio.h>\nint main(void) {\n"+body+"return 0;\n}\n")
	for _, line := range compilers {
		argv := strings.Fields(line + strictFlags + " main.c -o main")
		t.Run(argv[0], func(t *testing.T) {
			needTool(t, argv[0])
			in := *p
			in.TB = t
			in.start(argv[0], argv[1:]...).exits(0)
			check(t, in.start("./main").exits(0).stdout.String())
		})
	}
}

func numbers(size []int64) (texts []string) {
	for _, n := range size {
		texts = append(texts, strconv.FormatInt(n, 10))
	}
	return texts
}

func (p *project) headerAnswers(t *testing.T, compilers []string, queries []query) {
	var body strings.Builder
	for _, q := range queries {
		arguments := `"`
		for _, c := range []byte(q.Device) {
			arguments += fmt.Sprintf(`\%03o`, c)
		}
		arguments = strings.Join(append([]string{arguments + `"`}, numbers(q.Size)...), ", ")
		arguments = strings.ReplaceAll(arguments, strconv.Itoa(math.MinInt64), "INT64_MIN")
		fmt.Fprintf(&body, "{ const tuned_%s_config *c = tuned_%[1]s(%s); printf(\"%%ld\\n\", c ? c->id + 0L : 0L); }\n", q.Kernel, arguments)
	}
	p.withHeader(t, compilers, body.String(), func(t *testing.T, output string) {
		ids := strings.Fields(output)
		equal(t, "answers", len(ids), len(queries))
		for i, id := range ids {
			equal(t, fmt.Sprintf("%#v", queries[i]), id, fmt.Sprint(queries[i].ID))
		}
	})
}

func (p *project) commandAnswers(queries []query) {
	for _, q := range queries {
		args := []string{"lookup", "table.json", q.Kernel, "--device", q.Device, "--size=" + strings.Join(numbers(q.Size), ",")}
		if q.ID == 0 {
			p.tunerd(1, args...).says("no entry matches the device")
		} else {
			p.tunerd(0, args...).prints(fmt.Sprintf("^id=%d\n$", q.ID))
		}
	}
}

// The tests of sdk/lookup hold it to the same vectors.
func TestLookupAndHeaderPassTheVectors(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	p.must(os.CopyFS(p.dir, os.DirFS("../../sdk/lookup/testdata")))
	var vectors []query
	p.must(json.Unmarshal([]byte(p.read("vectors.json")), &vectors))
	p.commandAnswers(vectors)
	p.headerAnswers(t, headerCompilers, vectors)
}

func TestAllLookupsAgreeOnRandomTables(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(5, 6))
	join := func(most int, parts ...string) (text string) {
		for range random.IntN(most + 1) {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}
	size := func(dimensions int) []int64 {
		size := make([]int64, dimensions)
		for d := range size {
			size[d] = []int64{1, 3, 1 << 20, 1 << 58}[random.IntN(4)]*(1+random.Int64N(9)) + random.Int64N(2)
		}
		return size
	}
	var kernels []map[string]any
	var queries []query
	for k := range 40 {
		name, dimensions := fmt.Sprint("k", k), []string{"M", "N", "K"}[:k%4]
		var entries []map[string]any
		var sizes [][]int64
		seen := map[string]bool{}
		for range 5 {
			pattern := join(2, "a", "k", "/", "é", ".", `\.`, `[^a]`, `(a|k/)*`, `\w+`, `\b`, `$`, `(?i:k)`, `\x{fffd}`, `😀?`, "|") + join(1, "a", ".", "/k")
			if pattern == "" || seen[pattern] {
				continue
			}
			seen[pattern] = true
			for range 1 + random.IntN(6) {
				if s := size(len(dimensions)); !seen[fmt.Sprint(pattern, s)] {
					seen[fmt.Sprint(pattern, s)], sizes = true, append(sizes, s)
					entries = append(entries, map[string]any{"device": pattern, "size": s, "config": map[string]int{"id": len(entries) + 1}})
				}
			}
		}
		kernels = append(kernels, map[string]any{"name": name, "dimensions": dimensions, "entries": entries})
		for range 30 {
			// The last few are not UTF-8: cut short, too long a form, a surrogate, and past the last character.
			device := join(3, "a", "a", "k", "k", "/", "/", "é", ".", "\u212a", "😀", "\n", "\xf0\x9f", "\xc0\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80")
			queries = append(queries, query{Kernel: name, Device: device, Size: [][]int64{size(len(dimensions)), sizes[random.IntN(len(sizes))]}[random.IntN(2)]})
		}
	}
	p := newProject(t, "")
	text, err := json.Marshal(map[string]any{"tunerd_table": 1, "kernels": kernels})
	p.must(err)
	p.write("table.json", string(text))
	table, err := lookup.Parse(text)
	p.must(err)
	for i, q := range queries {
		if entry, err := table.Find(q.Kernel, q.Device, q.Size...); err == nil {
			queries[i].ID, _ = entry.Config.Int("id")
		}
	}
	answered := slices.DeleteFunc(slices.Clone(queries), func(q query) bool { return q.ID == 0 })
	if len(answered) < len(queries)/5 {
		t.Errorf("only %d of %d devices match, which tests too little", len(answered), len(queries))
	}
	random.Shuffle(len(answered), func(i, j int) { answered[i], answered[j] = answered[j], answered[i] })
	p.commandAnswers(answered[:20])
	p.headerAnswers(t, headerCompilers[2:3], queries)
}

func TestTextStaysTextInAHeader(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	p.write("table.json", `{"tunerd_table":1,"kernels":[{"name":"ns::f<*/ é\n#error ??/","dimensions":["t"],"entries":[
{"device":"a\"\\*/\\?\\?/\u202e","size":[1],"config":{"class":"\");\n??/\\ é1%s","SIZE_MAX":-9223372036854775808,"2 x":1,"on":true,"order":[1,0],"mixed":1,"huge":18446744073709551616}},
{"device":"","size":[1],"config":{"class":"","SIZE_MAX":0,"2 x":1e-320,"on":false,"order":[0,1],"mixed":"all","huge":1}}]}]}`)
	const body = `const tuned_ns_f_error_config *c = tuned_ns_f_error("a\"*/\?\?/\342\200\256", 1);
printf("%s|%d|%g|%d|%d|%s|%s", c->class_, c->SIZE_MAX_ == INT64_MIN, c->p2_x, c->on, c->order[0] == 1, c->mixed, c->huge);
`
	p.withHeader(t, headerCompilers, body, func(t *testing.T, output string) {
		equal(t, "output", output, "\");\n??/\\ é1%s|1|1|1|1|1|18446744073709551616")
	})
}

func TestLookupExplainsMistakes(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	p.must(os.CopyFS(p.dir, os.DirFS("../../sdk/lookup/testdata")))
	p.tunerd(0, "lookup", "table.json", "box", "--device=", "--size", "K=2000, N=4, M=2000", "--json").prints(`"size":\[2000,4,2000\],"config":\{"id":3\}`)
	p.tunerd(2, "lookup", "table.json", "box").says("--device")
	p.tunerd(2, "lookup", "table.json", "--device=a").says(`name one of its kernels: "devices", "line"`)
	p.tunerd(2, "lookup", "vectors.json", "--device=a").says(`vectors.json: not a table`)
	for _, size := range []string{"", "1,2", "1,2,3,4", "M=1,M=2,K=3", "M=1,N=2,X=3"} {
		p.tunerd(2, "lookup", "table.json", "box", "--device=a", "--size="+size).says(`one number for each of "M", "N", "K"`)
	}
}
