package t1

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/backends/kernel"
)

func (c *converter) kernel(n *node) {
	table := c.table("kernel", n)
	file, spoken := n.need("KernelFile"), n.need("Language")
	language := kernel.Language(spoken.choice("OpenCL", "CUDA", "Vulkan", "Hypertuner"))
	table.set("source", quote(c.find(file.text())), file)
	c.places["executor"] = spoken
	if language.Executor() == "" {
		spoken.refuse("tunerd runs CUDA and OpenCL kernels, not %s", language)
	} else if language != kernel.LanguageOf(file.text()) {
		table.set("language", quote(string(language)), spoken)
	}
	table.set("name", verbatim(n.need("KernelName").text()), n.get("KernelName"))
	flags(table, n.get("CompilerOptions"), language)
	sizes := c.launch(table, n, language)
	if shared := n.get("SharedMemory"); cmp.Or(shared.formula(), "0") != "0" {
		table.set("shared_memory", formula(shared.formula()), shared)
	}
	c.arguments(table, n.get("Arguments"), sizes, language)
	c.references(n.get("ReferenceArguments"))
	c.device(n.get("Device"), language)

	n.get("BenchmarkName").text()
	if profiling := n.get("Profiling"); profiling.kind != 'f' {
		profiling.note(`trials are not profiled; "tunerd analyze" profiles the winner and the default`)
	}
	n.get("SimulationInput").note(`not read, so the kernel really runs; "tunerd import" takes such a file as hints, and a pipeline's [replay] replays it`)
}

// find looks for a source beside the T1 file, and else where Kernel Tuner also does: in the
// folder above, and in the current one. It returns the path from the pipeline.
func (c *converter) find(path string) string {
	if filepath.IsAbs(path) || path == "" {
		return path
	}
	current, _ := os.Getwd()
	current, _ = filepath.EvalSymlinks(current)
	folders := []string{c.from, filepath.Dir(c.from), current}
	found := slices.IndexFunc(folders, func(folder string) bool {
		_, err := os.Stat(filepath.Join(folder, path))
		return err == nil
	})
	relative, _ := filepath.Rel(c.to, filepath.Join(folders[max(0, found)], path)) // Both are absolute.
	return relative
}

func flags(table *table, options *node, language kernel.Language) {
	var kept []*node
	for _, option := range options.items() {
		// Kernel Tuner passes no option on, so its files can hold one that never worked.
		if language == kernel.OpenCL && strings.HasPrefix(option.text(), "-std=") {
			option.note("not used: OpenCL has no option -std")
		} else {
			kept = append(kept, option)
		}
	}
	if len(kept) > 0 {
		table.setList("flags", options, kept, func(_ int, option *node) string { return verbatim(option.text()) })
	}
}

// references keeps the first tolerance. Their values come from programs and from files of
// other formats, so the default configuration's output stands in for them.
func (c *converter) references(list *node) {
	table := c.table("verify", list)
	var first string
	for _, reference := range list.items() {
		reference.note("its values are not used; %.60q is compared with the default configuration's", reference.get("TargetName").text())
		method, threshold := reference.get("ValidationMethod"), reference.get("ValidationThreshold")
		given := method.choice("AbsoluteDifference", "SideBySideComparison", "SideBySideRelativeComparison") + threshold.formula()
		tolerances := map[string][2]string{"SideBySideComparison": {"atol", "rtol"}, "SideBySideRelativeComparison": {"rtol", "atol"}}
		switch keys, known := tolerances[method.text()]; {
		case !threshold.present():
			method.note("not used without a ValidationThreshold")
		case !known:
			threshold.note("not used, since it is no tolerance for single elements, which tunerd compares")
		case first == "":
			first = given
			table.set(keys[0], formula(threshold.formula()), threshold)
			table.set(keys[1], "0", threshold)
		case first != given:
			threshold.note("not used; the first tolerance holds for every output")
		}
	}
}

func (c *converter) device(n *node, language kernel.Language) {
	const advice = `not used; "device" in a pipeline's [executor] takes the numbers that "tunerd devices" lists`
	n.get("Name").note(advice)
	id, platform := n.get("DeviceId"), n.get("PlatformId")
	if language != kernel.CUDA {
		// T1 numbers the devices of each platform, and tunerd those of all together.
		id.note(advice)
	} else if id.present() {
		c.table("executor", n).set("device", formula(id.formula()), id)
	}
	if language != kernel.CUDA || platform.number() != 0 {
		platform.note(advice)
	}
}
