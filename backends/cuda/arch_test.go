package cuda

import (
	"strings"
	"testing"
)

func TestChooseArch(t *testing.T) {
	for _, c := range []struct{ flags, arch, rest string }{
		{"-O3", "90", "-O3"},
		{"-arch=native -O3", "90", "-O3"},
		{"-arch sm_90a -lineinfo", "90a", "-lineinfo"},
		{"--gpu-architecture=compute_90a", "90a", ""},
		{"-arch=compute_70", "90", ""},
		{"-gencode arch=compute_80,code=sm_80 -gencode=arch=compute_90a,code=sm_90a -gencode=arch=compute_90,code=sm_90", "90a", ""},
		{"-DARCH=sm_80", "90", "-DARCH=sm_80"},
		{"-arch=sm_80", "", ""},
		{"-arch=sm_100a", "", ""},
	} {
		arch, rest, err := chooseArch(strings.Fields(c.flags), hopper)
		if arch != c.arch || strings.Join(rest, " ") != c.rest || (err != nil) != (c.arch == "") {
			t.Errorf("%s: got %q, %q, %v", c.flags, arch, rest, err)
		}
	}
	if arch, _, _ := chooseArch([]string{"-arch=sm_80"}, model("sm_86")); arch != "80" {
		t.Errorf("sm_80 code runs on sm_86, but got %q", arch)
	}
}
