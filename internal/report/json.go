package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tunerd/tunerd/core"
)

// trialBatch is how many trials one goroutine encodes.
const trialBatch = 512

// WriteJSON writes {"runs": [...]} on one line.
func WriteJSON(w io.Writer, documents []*Document) error {
	out := bufio.NewWriter(w) // It keeps the first error for Flush.
	fmt.Fprint(out, `{"runs":[`)
	for i, d := range documents {
		if i > 0 {
			fmt.Fprint(out, ",")
		}
		rest, err := members(new(bytes.Buffer), struct {
			*Document
			Trials struct{} `json:"trials,omitzero"`
		}{Document: d})
		if err != nil {
			return err
		}
		fmt.Fprint(out, "{"+string(rest)+`,"trials":[`)
		if err := writeTrials(out, d.Trials); err != nil {
			return err
		}
		fmt.Fprint(out, "]}")
	}
	fmt.Fprint(out, "]}\n")
	return out.Flush()
}

// writeTrials encodes on every core, since trials are nearly all of a large report.
func writeTrials(out *bufio.Writer, trials []core.Trial) error {
	buffers := make([]bytes.Buffer, 4*runtime.GOMAXPROCS(0))
	separator := ""
	for batches := range slices.Chunk(slices.Collect(slices.Chunk(trials, trialBatch)), len(buffers)) {
		encoded := make([][]byte, len(batches))
		var encoders errgroup.Group
		for i, batch := range batches {
			encoders.Go(func() (err error) {
				encoded[i], err = members(&buffers[i], batch)
				return err
			})
		}
		if err := encoders.Wait(); err != nil {
			return err
		}
		for _, text := range encoded {
			fmt.Fprint(out, separator)
			if _, err := out.Write(text); err != nil {
				return err
			}
			separator = ","
		}
	}
	return nil
}

// members returns an object's or array's JSON without its brackets, in the buffer's memory.
func members(buffer *bytes.Buffer, value any) ([]byte, error) {
	buffer.Reset()
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	return buffer.Bytes()[1 : buffer.Len()-len("]\n")], nil
}
