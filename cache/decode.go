package cache

import (
	"database/sql"
	"errors"
	"runtime"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/tunerd/tunerd/core"
)

// A depth is how much of each trial to read. Its maps cost more than all the rest.
type depth int

const (
	whole depth = iota
	withoutSamples
	skimmed
)

// batchSize is how many trials one goroutine decodes.
const batchSize = 128

// readTrials fills in all of a run's trials, decoding some while it reads others.
func readTrials(tx *sql.Tx, run int64, trials []core.Trial, depth depth) error {
	samples := "samples"
	if depth != whole {
		samples = "''"
	}
	rows, err := tx.Query("SELECT config, status, value, "+samples+", details FROM trials WHERE run = ? ORDER BY id", run)
	if err != nil {
		return err
	}
	defer rows.Close()
	var decoders errgroup.Group
	decoders.SetLimit(runtime.GOMAXPROCS(0))
	var next record
	columns := next.columns()
	for batch := range slices.Chunk(trials, batchSize) {
		records := make([]record, 0, len(batch))
		for len(records) < len(batch) && err == nil && rows.Next() {
			err = damaged(rows.Scan(columns...))
			records = append(records, next)
		}
		if err != nil || rows.Err() != nil {
			break
		}
		decoders.Go(func() error { return decodeAll(records, batch, depth) })
	}
	return errors.Join(err, rows.Err(), decoders.Wait())
}

// trusting spares the decoder from remembering each object's names.
var trusting = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// gist points at what [core.Skimmer] promises of a trial's details.
type gist struct {
	ElapsedS *float64       `json:"elapsed_s"`
	Failure  **core.Failure `json:"failure"`
	Unmet    *string        `json:"unmet"`
	Verified *bool          `json:"verified"`
}

func decodeAll(records []record, trials []core.Trial, depth depth) error {
	var buffer []byte
	raw := func(text string) []byte {
		buffer = append(buffer[:0], text...)
		return buffer
	}
	var few gist
	for i, r := range records {
		trial := &trials[i]
		var details any = trial
		if depth == skimmed {
			few, details = gist{&trial.ElapsedS, &trial.Failure, &trial.Unmet, &trial.Verified}, &few
		}
		err := json.Unmarshal(raw(r.details), details, trusting)
		if err == nil {
			trial.Config.Names = trials[0].Config.Names
			err = trial.Config.UnmarshalJSON(raw(r.config))
		}
		if err == nil && depth == whole && r.samples != "[]" {
			err = json.Unmarshal(raw(r.samples), &trial.Samples, trusting)
		}
		if err != nil {
			return damaged(err)
		}
		trial.Status, trial.Value = core.Status(r.status), r.value
	}
	return nil
}

// decodeResult gives nil for an empty text.
func decodeResult(text string) (result *core.Result, err error) {
	if text != "" {
		err = json.Unmarshal([]byte(text), &result, trusting)
	}
	return result, damaged(err)
}
