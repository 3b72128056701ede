package nsight

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tunerd/tunerd/core"
)

const (
	identity = `"ID","Process ID","Process Name","Kernel Name","Stream","Block Size","Grid Size",`
	launch   = `"0","77","app","scale(float *, int)","7","(32, 8, 1)","(100, 2, 1)",`

	rawHeader = identity + `"gpu__time_duration.sum","dram__bytes.sum.per_second","gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed"` + "\n"
	rawUnits  = `"","","","","","","",`
	raw       = rawHeader + rawUnits + `"ns","byte/s","%"` + "\n" + launch + `"1500000","400000000000","62.50"` + "\n"

	details = identity + `"Section Name","Metric Name","Metric Unit","Metric Value","Rule Name","Rule Type","Rule Description"` + "\n" +
		launch + `"Speed","Memory Throughput","%","90.00",` + "\n" +
		launch + `"Speed","DRAM Throughput","%","62.50",` + "\n" +
		launch + `"Speed","Duration","ms","1.50",` + "\n" +
		launch + `"Speed","","","","SOLBottleneck","INF","Some ""advice"", at length."` + "\n" +
		launch + `"Memory","Memory Throughput","Gbyte/s","400",` + "\n"
)

func read(t *testing.T, text string) []*Launch {
	t.Helper()
	launches, err := Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return launches
}

func expect(t *testing.T, l *Launch, want map[string]float64) {
	t.Helper()
	for name, value := range want {
		if got := l.Profile.Metrics[name]; math.Abs(got-value) > 1e-9*value {
			t.Errorf("%s is %v, not %v", name, got, value)
		}
	}
}

func TestFormsOfOneLaunch(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(raw)
	for name, text := range map[string]string{
		"raw":           raw,
		"details":       details,
		"names":         strings.NewReplacer("Duration", "gpu__time_duration.sum", "DRAM Throughput", "DRAM Throughput ("+dramThroughput+")").Replace(details),
		"scaled":        rawHeader + rawUnits + `"usecond","Tbyte/second","%"` + "\n" + launch + `"1,500","0.40","62.50"`,
		"thousands":     strings.NewReplacer("1500000", "1,500,000", "400000000000", "400,000,000,000").Replace(raw),
		"decimal comma": rawHeader + rawUnits + `"us","Mbyte/s","%"` + "\n" + launch + `"1.500","400.000","62,50"`,
		"log":           "==PROF== Connected to process 77\nKernel Name: scale, \"quoted\n12\n" + raw + "==PROF== Disconnected\ndone, in 3, 4, 5, s\n1,2\n",
		"pandas":        "," + strings.NewReplacer("\n\"0\"", "\n1,0.0", "\n\"\"", "\n0,").Replace(raw),
		"windows":       "\ufeff" + strings.ReplaceAll(raw, "\n", "\r\n"),
		"powershell":    wide,
		"spreadsheet":   strings.NewReplacer(`","`, ";", `"`, "", "62.50", "62,5").Replace(raw),
		"summary": `"Process ID","Kernel Name","Block Size","Grid Size","Invocations","Section Name","Metric Name","Metric Unit","Minimum","Maximum","Average"` + "\n" +
			`"77","scale(float *, int)","(32, 8, 1)","(100, 2, 1)","1","Speed","Duration","ms","1","2","1.5"` + "\n" +
			`"77","scale(float *, int)","(32, 8, 1)","(100, 2, 1)","1","Speed","DRAM Throughput","%","1","99","62.5"` + "\n" +
			`"77","scale(float *, int)","(32, 8, 1)","(100, 2, 1)","1","Memory","Memory Throughput","Gbyte/s","1","900","400"`,
	} {
		t.Run(name, func(t *testing.T) {
			launches := read(t, text)
			if len(launches) != 1 || launches[0].Kernel != "scale(float *, int)" || launches[0].Profile.Missing[core.MetricL1HitRate] == "" {
				t.Fatalf("got %+v", launches)
			}
			expect(t, launches[0], map[string]float64{
				"time": 1.5, "dram_bandwidth": 400, "dram_utilization": 0.625, "peak_bandwidth": 640, "blocks": 200, "block_threads": 256,
			})
		})
	}
}

func TestRulesStandInForCounters(t *testing.T) {
	launches := read(t, details+
		launch+`"Source","","","","UncoalescedGlobalAccess","OPT","It has 300 excessive sectors (75% of the total 400 sectors)."`+"\n"+
		launch+`"Source","","","","UncoalescedSharedAccess","OPT","It has 10 excessive wavefronts (50% of the total 20 wavefronts)."`)
	expect(t, launches[0], map[string]float64{"load_efficiency": 0.25, "bank_conflicts": 10, "shared_wavefronts": 20})
}

func TestEveryFigureFollowsFromTheCountersAskedFor(t *testing.T) {
	names := Counters()
	text := identity + strings.Join(names, ",") + "\n" + rawUnits + strings.Repeat(",", len(names)-1) + "\n" + launch + strings.Repeat("2,", len(names)-1) + "2"
	profile := read(t, text)[0].Profile
	for _, name := range Figures {
		if _, ok := profile.Metrics[name]; !ok {
			t.Errorf("%s is missing: %s", name, profile.Missing[name])
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  "no line has the columns",
		"a,b\n1,2\n":                        "no line has the columns",
		"==ERROR== ERR_NVGPUCTRPERM - no\n": "Nsight Compute said: ==ERROR== ERR_NVGPUCTRPERM",
		rawHeader:                           "a header and no kernels",
		rawHeader + launch + `"1","2","3"`:  "line 2: the row of units is missing",
		raw + launch + `"15`:                "line 4: it has 8 fields, and the header 10",
		strings.Repeat("x", longestLine+1):  "line 1 is longer than 16 MiB",
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %q", text, err, want)
		}
	}
}

func TestNumbersOfUncertainStyleAreRefused(t *testing.T) {
	for values, want := range map[string]string{
		`"1.500.000","400","62.50"`: `decimals in "62.50", and cannot in "1.500.000"`,
		`"1,500,000","400","62,50"`: `decimals in "1,500,000", and cannot in "62,50"`,
		`"0.125","1.400,5","62"`:    `decimals in "0.125", and cannot in "1.400,5"`,
		`"1.500","400","62"`:        `whether the point in "1.500" marks decimals or thousands`,
	} {
		if _, err := Read(strings.NewReader(rawHeader + rawUnits + `"ns","byte/s","%"` + "\n" + launch + values)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", values, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(raw)
	f.Add(details)
	f.Add(strings.NewReplacer("1500000", "n/a", "62.50", "0", "400000000000", "1e999").Replace(raw))
	f.Fuzz(func(t *testing.T, text string) {
		launches, err := Read(strings.NewReader(text))
		if (err == nil) != (len(launches) > 0) {
			t.Fatalf("%d launches beside %v", len(launches), err)
		}
		if _, err := json.Marshal(launches); err != nil {
			t.Fatal(err)
		}
	})
}
