package cuda

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/backends/cuda/internal/cudatest"
	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
)

func model(sm, threads, blocks, sharedKB, reserved int64) core.Device {
	return core.Device{Label: fmt.Sprintf("cuda/sm_%d/Model", sm), Limits: map[string]int64{
		limitMajor: sm / 10, limitMinor: sm % 10, limitWarpSize: 32, limitRegisters: 65536, limitSMRegisters: 65536,
		limitSMThreads: threads, limitSMBlocks: blocks, limitSMShared: sharedKB << 10, limitReservedShared: reserved,
		kernel.LimitSharedMemory: sharedKB<<10 - reserved,
	}}
}

var hopper = model(90, 2048, 32, 228, 1024)

func TestOccupancyMatchesToolkit(t *testing.T) {
	dir := t.TempDir()
	oracle := filepath.Join(dir, "oracle")
	cudatest.Run(t, "g++", "-I"+cudatest.Include(t, cudatest.CUDA13), "testdata/occupancy.cpp", "-o", oracle)
	devices := []core.Device{
		model(70, 2048, 32, 96, 0), model(75, 1024, 16, 64, 0), model(80, 2048, 32, 164, 1024), model(86, 1536, 16, 100, 1024),
		model(89, 1536, 24, 100, 1024), hopper, model(100, 2048, 32, 228, 1024), model(120, 1536, 24, 100, 1024),
	}
	rng := rand.New(rand.NewPCG(1, 2))
	var questions []string
	var ours []int
	for range 20000 {
		limits := devices[rng.IntN(len(devices))].Limits
		threads, registers, shared := 1+rng.Int64N(1024>>rng.IntN(4)), 1+rng.Int64N(255>>rng.IntN(3)), rng.Int64N(256<<10>>rng.IntN(12))
		share, err := occupancy(limits, threads, registers, shared)
		if (err == nil) != (share > 0) {
			t.Fatalf("occupancy %v beside error %v", share, err)
		}
		ours = append(ours, int(share*float64(limits[limitSMThreads])/float64(roundUp(threads, 32))+0.5))
		questions = append(questions, fmt.Sprint(limits[limitMajor], limits[limitMinor], limits[limitSMThreads], limits[limitSMShared],
			limits[kernel.LimitSharedMemory], limits[limitReservedShared], threads, registers, shared))
	}
	answers := strings.Fields(cudatest.Run(t, oracle, cudatest.Write(t, dir, "questions", strings.Join(questions, "\n"))))
	for i, blocks := range ours {
		if strconv.Itoa(blocks) != answers[i] {
			t.Fatalf("%s: %d blocks, and the toolkit says %s", questions[i], blocks, answers[i])
		}
	}
}
