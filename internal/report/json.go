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
const trialBatch = 1024

// WriteJSON writes {"runs": [...]} on one line.
func WriteJSON(w io.Writer, documents []*Document) error {
	out := bufio.NewWriter(w) // It keeps the first error for Flush.
	fmt.Fprint(out, `{"runs":[`)
	for i, d := range documents {
		if i > 0 {
			fmt.Fprint(out, ",")
		}
		rest, err := members(struct {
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
	batches := slices.Collect(slices.Chunk(trials, trialBatch))
	encoded := make([][]byte, len(batches))
	var encoders errgroup.Group
	encoders.SetLimit(runtime.GOMAXPROCS(0))
	for i, batch := range batches {
		encoders.Go(func() (err error) {
			encoded[i], err = members(batch)
			return err
		})
	}
	err := encoders.Wait()
	for i := 0; i < len(encoded) && err == nil; i++ {
		if i > 0 {
			fmt.Fprint(out, ",")
		}
		_, err = out.Write(encoded[i])
	}
	return err
}

// members returns an object's or array's JSON without its brackets.
func members(value any) ([]byte, error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	return data.Bytes()[1 : data.Len()-len("]\n")], nil
}
