package sandbox

import (
	"context"
	"math"

	"github.com/tetratelabs/wazero/api"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/sdk/strategy"
)

const (
	i32 = api.ValueTypeI32
	i64 = api.ValueTypeI64
	f64 = api.ValueTypeF64

	// mostPoints bounds the host's memory for one call of rows or neighbours.
	mostPoints = 1 << 16
)

type types = []api.ValueType

// imports is the ABI's module "tunerd". docs/strategy-abi.md specifies each function.
var imports = []struct {
	name            string
	params, results types
	call            func(frame) uint64
}{
	{"random", nil, types{i64}, func(f frame) uint64 { return f.problem.Uint64() }},
	{"max_trials", nil, types{i64}, func(f frame) uint64 { return uint64(f.problem.MaxTrials()) }},
	{"parallel", nil, types{i32}, func(f frame) uint64 { return i32Result(f.problem.Parallel()) }},

	{"width", nil, types{i32}, func(f frame) uint64 { return i32Result(f.problem.Width()) }},
	{"axis_count", nil, types{i32}, func(f frame) uint64 { return i32Result(len(f.problem.Axes())) }},
	{"axis_kind", types{i32}, types{i32}, func(f frame) uint64 { return uint64(f.axis().Kind) }},
	{"axis_slot", types{i32}, types{i32}, func(f frame) uint64 { return i32Result(f.axis().Slot) }},
	{"axis_size", types{i32}, types{i64}, func(f frame) uint64 { return uint64(f.axis().Count) }},
	{"axis_name", types{i32, i32, i32}, types{i32}, func(f frame) uint64 { return f.putText(1, f.axis().Name) }},
	{"value_number", types{i32, i64}, types{f64}, func(f frame) uint64 { return api.EncodeF64(f.problem.Number(f.value())) }},
	{"value_text", types{i32, i64, i32, i32}, types{i32}, func(f frame) uint64 { return f.putText(2, f.problem.Text(f.value())) }},

	{"size", nil, types{f64}, func(f frame) uint64 { return api.EncodeF64(f.problem.Size()) }},
	{"row_count", nil, types{i32}, func(f frame) uint64 { return i32Result(f.problem.Len()) }},
	{"rows", types{i32, i32, i32}, types{i32}, rows},
	{"row_index", types{i32}, types{i32}, func(f frame) uint64 { return i32Result(f.problem.Index(f.point())) }},
	{"valid", types{i32}, types{i32}, func(f frame) uint64 {
		if f.problem.Valid(f.point()) {
			return 1
		}
		return 0
	}},
	{"neighbours", types{i32, i32, i32}, types{i32}, func(f frame) uint64 {
		return put(f.points(2, f.count(1)), f.problem.Neighbours(f.point(), min(f.count(1), mostPoints))...)
	}},
	{"sample", types{i32}, types{i32}, func(f frame) uint64 {
		p, found := f.problem.Sample()
		return f.putIfFound(0, p, found)
	}},
	{"first", types{i32}, types{i32}, func(f frame) uint64 {
		p, found := f.problem.First()
		return f.putIfFound(0, p, found)
	}},
	{"next", types{i32, i32}, types{i32}, func(f frame) uint64 {
		p, found := f.problem.Next(f.point())
		return f.putIfFound(1, p, found)
	}},

	{"option_number", types{i32, i32, f64}, types{f64}, func(f frame) uint64 {
		return api.EncodeF64(f.problem.NumberOption(f.text(0), api.DecodeF64(f.args[2])))
	}},
	{"option_text", types{i32, i32, i32, i32}, types{i32}, func(f frame) uint64 {
		if text, set := f.problem.TextOption(f.text(0)); set {
			return f.putText(2, text)
		}
		return i32Result(-1)
	}},
	{"reject_option", types{i32, i32, i32, i32}, nil, func(f frame) uint64 {
		panic(stop{f.problem.Reject(printable(f.text(0)), printable(f.text(2)))})
	}},

	{"hint_count", nil, types{i32}, func(f frame) uint64 { return i32Result(len(f.hints)) }},
	{"hint_point", types{i32, i32}, nil, func(f frame) uint64 { return put(f.points(1, 1), strategy.Point(f.hint().Point)) }},
	{"hint_source", types{i32}, types{i32}, func(f frame) uint64 { return i32Result(f.hint().Source) }},
	{"hint_loss", types{i32}, types{f64}, func(f frame) uint64 {
		if f.hint().Failed {
			return api.EncodeF64(math.NaN())
		}
		return api.EncodeF64(f.hint().Loss)
	}},

	{"propose", types{i32}, nil, propose},
	{"told_point", types{i32}, nil, func(f frame) uint64 {
		if f.told == nil {
			panic(stopf("told_point was called outside %s", exportTell))
		}
		return put(f.points(0, 1), f.told)
	}},
	{"log", types{i32, i32}, nil, func(f frame) uint64 {
		f.problem.Log(f.text(0))
		return 0
	}},
	{"fail", types{i32, i32}, nil, func(f frame) uint64 { panic(stopf("%s", printable(f.text(0)))) }},
}

func (f frame) hint() core.Hint { return f.hints[f.below(0, len(f.hints), "hint")] }

func rows(f frame) uint64 {
	first := f.count(0)
	count := max(0, min(f.count(1), f.problem.Len()-first))
	view := f.points(2, count)
	for done := 0; done < count; done += mostPoints {
		put(view[done*f.problem.Width()*slotSize:], f.problem.Rows(first+done, min(count-done, mostPoints))...)
	}
	return i32Result(count)
}

func propose(f frame) uint64 {
	if len(f.proposals) >= f.wanted {
		panic(stopf("proposed more points than it was asked for"))
	}
	f.proposals = append(f.proposals, f.point())
	return 0
}

func (g *Guest) provideImports(ctx context.Context) error {
	module := g.runtime.NewHostModuleBuilder("tunerd")
	for _, function := range imports {
		call := func(_ context.Context, caller api.Module, stack []uint64) {
			result := function.call(frame{g, function.name, caller.Memory(), stack})
			if function.results != nil {
				stack[0] = result
			}
		}
		module.NewFunctionBuilder().WithGoModuleFunction(api.GoModuleFunc(call), function.params, function.results).Export(function.name)
	}
	_, err := module.Instantiate(ctx)
	return err
}
