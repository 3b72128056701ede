package kernel

import (
	"cmp"
	"path/filepath"
	"strings"
)

// Language is that of a source file.
type Language string

// The languages that kernels are written in.
const (
	CUDA    Language = "CUDA"
	OpenCL  Language = "OpenCL"
	C       Language = "C"
	CPP     Language = "C++"
	Fortran Language = "Fortran"
)

var languageByExtension = map[string]Language{
	".cu": CUDA, ".cuh": CUDA, ".cl": OpenCL, ".c": C, ".cpp": CPP, ".cc": CPP, ".cxx": CPP,
	".f90": Fortran, ".f95": Fortran, ".f03": Fortran, ".f08": Fortran,
}

// LanguageOf returns the language of the last path whose extension tells, or "".
func LanguageOf(paths ...string) Language {
	var found Language
	for _, path := range paths {
		if language, ok := languageByExtension[strings.ToLower(filepath.Ext(path))]; ok {
			found = language
		}
	}
	return found
}

// SourceLanguage returns the language that the kernel is compiled as, or "".
func (s *Spec) SourceLanguage() Language { return cmp.Or(s.Language, LanguageOf(s.Sources...)) }

// Executor returns the name of the built-in executor for the language, or "".
func (l Language) Executor() string {
	switch l {
	case CUDA:
		return "cuda"
	case OpenCL:
		return "opencl"
	case C, CPP, Fortran:
		return "cpu"
	}
	return ""
}
