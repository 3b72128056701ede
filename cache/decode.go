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

// A depth is how much of each trial to read, as SQL for its samples and its details.
// Decoding those costs more than all the rest.
type depth string

const (
	whole          depth = "samples, details"
	withoutSamples depth = "'[]', details"
	// In skimmed, ?2 is the winner's fingerprint.
	skimmed depth = `'[]', iif(status <> 'ok' OR fingerprint = ?2 OR instr(details, 'unmet'), details, '{}')`
)

// batchSize is how many trials one goroutine decodes.
const batchSize = 128

// readTrials fills in all of a run's trials, decoding some while it reads others.
func readTrials(tx *sql.Tx, run core.Run, depth depth) error {
	var winner fingerprint
	if run.Result != nil && run.Result.Best != nil {
		winner = fingerprintOf(run.Scope, run.Result.Best.Config)
	}
	rows, err := tx.Query("SELECT config, status, value, "+string(depth)+" FROM trials WHERE run = ?1 ORDER BY id", run.ID, winner[:])
	if err != nil {
		return err
	}
	defer rows.Close()
	var decoders errgroup.Group
	decoders.SetLimit(runtime.GOMAXPROCS(0))
	var next record
	columns := next.columns()
	for batch := range slices.Chunk(run.Trials, batchSize) {
		records := make([]record, 0, len(batch))
		for len(records) < len(batch) && err == nil && rows.Next() {
			err = damaged(rows.Scan(columns...))
			records = append(records, next)
		}
		if err != nil || rows.Err() != nil {
			break
		}
		decoders.Go(func() error { return decodeAll(records, batch) })
	}
	return errors.Join(err, rows.Err(), decoders.Wait())
}

// trusting spares the decoder from remembering each object's names.
var trusting = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

func decodeAll(records []record, trials []core.Trial) error {
	var buffer []byte
	raw := func(text string) []byte {
		buffer = append(buffer[:0], text...)
		return buffer
	}
	for i, r := range records {
		trial := &trials[i]
		trial.Config.Names = trials[0].Config.Names
		err := trial.Config.UnmarshalJSON(raw(r.config))
		if err == nil && r.details != "{}" {
			err = json.Unmarshal(raw(r.details), trial, trusting)
		}
		if err == nil && r.samples != "[]" {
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
