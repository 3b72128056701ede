package opencl

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ownSettings is the environment that drivers are given, whatever the user's says.
func ownSettings() map[string]string {
	return map[string]string{
		// A search compiles hundreds of programs that are never wanted again. The
		// plugin's temporary folder is private, and is removed when it ends.
		"POCL_CACHE_DIR":  filepath.Join(os.TempDir(), "pocl"),
		"CUDA_CACHE_PATH": filepath.Join(os.TempDir(), "nvidia"),
		// Without its cache, PoCL deletes files that another loaded program may share.
		"POCL_KERNEL_CACHE": "1",
		// PoCL's handler, which skips divisions by zero, cannot live beside Go's.
		"POCL_SIGFPE_HANDLER": "0",
		poclVariants:          noVariants,
	}
}

func confineDrivers() error {
	var errs []error
	for name, value := range ownSettings() {
		errs = append(errs, os.Setenv(name, value))
	}
	return errors.Join(errs...)
}

// settingPrefixes start the variables by which PoCL, Oclgrind, Mesa, and AMD's and
// Intel's drivers change the code that they make or how they run it.
var settingPrefixes = []string{"POCL_", "OCLGRIND_", "RUSTICL_", "AMD_OCL_", "CL_CONFIG_", "IGC_"}

// userSettings returns the user's variables that could change a result.
func userSettings() map[string]string {
	settings, own := map[string]string{}, ownSettings()
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		_, replaced := own[name]
		if !replaced && slices.ContainsFunc(settingPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			settings[name] = value
		}
	}
	return settings
}
