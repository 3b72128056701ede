package cuda

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/backends/cuda/internal/cudatest"
	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
)

func model(name string) core.Device {
	names, devices := Models()
	return devices[slices.Index(names, name)]
}

var hopper = model("sm_90")

func TestOccupancyMatchesToolkit(t *testing.T) {
	dir := t.TempDir()
	oracle := filepath.Join(dir, "oracle")
	cudatest.Run(t, "g++", "-I"+cudatest.Include(t, cudatest.CUDA13), "testdata/occupancy.cpp", "-o", oracle)
	_, devices := Models()
	rng := rand.New(rand.NewPCG(1, 2))
	var questions, ours []string
	for range 20000 {
		device := devices[rng.IntN(len(devices))]
		limits := device.Limits
		threads, registers, shared := 1+rng.Int64N(1024>>rng.IntN(4)), 1+rng.Int64N(255>>rng.IntN(3)), rng.Int64N(256<<10>>rng.IntN(12))
		resident, err := Reside(device, threads, registers, shared)
		if (err == nil) != (resident.Occupancy > 0) {
			t.Fatalf("occupancy %v beside error %v", resident, err)
		}
		ours = append(ours, fmt.Sprint(resident.Blocks, ",", resident.Limiter))
		questions = append(questions, fmt.Sprint(limits[limitMajor], limits[limitMinor], limits[limitSMThreads], limits[limitSMShared],
			limits[kernel.LimitSharedMemory], limits[limitReservedShared], threads, registers, shared))
	}
	answers := strings.Fields(cudatest.Run(t, oracle, cudatest.Write(t, dir, "questions", strings.Join(questions, "\n"))))
	for i, answer := range ours {
		if answer != answers[i] {
			t.Fatalf("%s: %s, and the toolkit says %s", questions[i], answer, answers[i])
		}
	}
}

// The assembler ignores launch bounds that ask for more threads than a multiprocessor holds.
func TestModelsHoldAsManyThreadsAsTheAssemblerSays(t *testing.T) {
	cudatest.Include(t, cudatest.CUDA13)
	names, devices := Models()
	for i, name := range names {
		if capability(devices[i]) < 75 {
			continue // CUDA 13 no longer knows them.
		}
		blocks := devices[i].Limits[limitSMThreads] / 256
		source := fmt.Sprintf(".version 9.0\n.target %s\n.address_size 64\n", name)
		for entry, count := range map[string]int64{"fits": blocks, "over": blocks + 1} {
			source += fmt.Sprintf(".visible .entry %s() .maxntid 256, 1, 1 .minnctapersm %d { ret; }\n", entry, count)
		}
		dir := t.TempDir()
		log := cudatest.Run(t, filepath.Join(os.Getenv(cudatest.CUDA13), "bin", "ptxas"), "-arch", name, "-o", filepath.Join(dir, "out"), cudatest.Write(t, dir, "in.ptx", source))
		if strings.Contains(log, "entry fits") || !strings.Contains(log, "entry over") {
			t.Errorf("%s does not hold %d threads: %s", name, 256*blocks, log)
		}
	}
}
