package cache

import (
	"context"
	"database/sql"
	"slices"

	"github.com/tunerd/tunerd/core"
)

// verdicts decodes up to most records, keeping the last of each configuration.
func verdicts(records []record, most int) ([]core.Verdict, error) {
	var all []core.Verdict
	places := map[string]int{}
	for _, r := range records[:min(most, len(records))] {
		if place, known := places[r.config]; known {
			all[place].Value = clone(r.value)
			continue
		}
		verdict := core.Verdict{Value: clone(r.value)}
		if err := verdict.Config.UnmarshalJSON([]byte(r.config)); err != nil {
			return nil, damaged(err)
		}
		places[r.config], all = len(all), append(all, verdict)
	}
	return all, nil
}

// Related implements [core.Cache].
func (m *Memory) Related(_ context.Context, query core.RelatedQuery) (related []core.Related, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var scopes []string
	records := map[string][]record{}
	for _, run := range slices.Backward(m.runs) {
		if run.Family != query.Family || run.Scope == query.NotScope || len(run.records) == 0 {
			continue
		}
		if records[run.Scope] == nil && len(scopes) < query.MostScopes {
			scopes, related = append(scopes, run.Scope), append(related, core.Related{Name: run.Name, Device: run.Device})
		}
		if slices.Contains(scopes, run.Scope) {
			records[run.Scope] = slices.Concat(run.records, records[run.Scope])
		}
	}
	for i, scope := range scopes {
		if related[i].Trials, err = verdicts(records[scope], query.MostTrials/len(scopes)); err != nil {
			return nil, err
		}
	}
	return related, nil
}

// Related implements [core.Cache].
func (c *SQLite) Related(ctx context.Context, query core.RelatedQuery) (related []core.Related, err error) {
	read := func(tx *sql.Tx) error {
		var scopes []string
		var err error
		scopes, related, err = newestScopes(tx, query)
		for i := 0; i < len(scopes) && err == nil; i++ {
			var records []record
			most := query.MostTrials / len(scopes)
			// Scopes have no index, and a family may have thousands of runs. Fingerprints lead to the few.
			first, last := fingerprintsOf(scopes[i])
			records, err = collect(tx.Query, func(rows *sql.Rows) (r record, err error) {
				err = rows.Scan(&r.config, &r.value)
				return r, err
			}, `SELECT config, value FROM trials WHERE run IN (
					SELECT id FROM runs NOT INDEXED
					WHERE id IN (SELECT run FROM trials WHERE fingerprint BETWEEN ? AND ?) AND family = ? AND scope = ?
				) ORDER BY run, id LIMIT ?`, first[:], last[:], query.Family, scopes[i], most)
			if err == nil {
				related[i].Trials, err = verdicts(records, most)
			}
		}
		return err
	}
	err = c.do(ctx, func() error { return c.transact(true, read) })
	return related, err
}

// newestScopes reads a family's runs only as far back as it must. The sources have no trials yet.
func newestScopes(tx *sql.Tx, query core.RelatedQuery) (scopes []string, sources []core.Related, err error) {
	rows, err := tx.Query(`SELECT scope, name, device FROM runs
		WHERE family = ? AND scope != ? AND EXISTS (SELECT 1 FROM trials WHERE run = runs.id) ORDER BY id DESC`, query.Family, query.NotScope)
	if err != nil {
		return nil, nil, err
	}
	defer rows.Close()
	for len(scopes) < query.MostScopes && rows.Next() {
		var scope string
		var source core.Related
		if err := rows.Scan(&scope, &source.Name, &source.Device); err != nil {
			return nil, nil, err
		}
		if !slices.Contains(scopes, scope) {
			scopes, sources = append(scopes, scope), append(sources, source)
		}
	}
	return scopes, sources, rows.Err()
}
