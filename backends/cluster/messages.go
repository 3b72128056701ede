package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/sdk/store"
)

// Protocol changes whenever a worker and a coordinator of different versions could
// misunderstand each other.
const Protocol = 1

// presence is the value of a worker's key.
type presence struct {
	Protocol int
	Name     string
	Builds   int
}

// request is for one worker. With no Build, Measure or Cancel it asks for a description.
// The targets within it are left empty.
type request struct {
	ID      uint64
	Posting core.Digest          `json:",omitempty"`
	Build   *core.BuildRequest   `json:",omitempty"`
	Measure *core.MeasureRequest `json:",omitempty"`
	// Cancel ends the earlier request with the same ID.
	Cancel bool `json:",omitempty"`
}

type reply struct {
	ID          uint64
	Description core.Description `json:",omitzero"`
	Build       core.Build       `json:",omitzero"`
	Measurement core.Measurement `json:",omitzero"`
	// BadInput and Error are the two kinds of error.
	BadInput *core.InputError `json:",omitempty"`
	Error    string           `json:",omitempty"`
}

func (r *reply) setError(err error) {
	if r.BadInput, _ = errors.AsType[*core.InputError](err); r.BadInput == nil && err != nil {
		r.Error = err.Error()
	}
}

func (r *reply) err() error {
	if r.BadInput != nil {
		return r.BadInput
	} else if r.Error != "" {
		return errors.New(r.Error)
	}
	return nil
}

// dropNonNumbers leaves out what JSON cannot hold, and the scheduler would drop too.
func (r *reply) dropNonNumbers() {
	unfit := func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }
	sets := []core.Sample{r.Build.Artifact.Metrics}
	failures := []*core.Failure{r.Build.Failure, r.Measurement.Failure}
	for _, result := range r.Measurement.Results {
		sets, failures = append(sets, result.Samples...), append(failures, result.Failure)
	}
	for _, set := range sets {
		maps.DeleteFunc(set, func(_ string, x float64) bool { return unfit(x) })
	}
	for _, failure := range failures {
		if failure != nil {
			failure.Signature = slices.DeleteFunc(failure.Signature, unfit)
		}
	}
}

// send puts a message in the queue. One that the server would find too large goes to
// the object store, and its digest takes its place.
func (r *run) send(ctx context.Context, to string, message any) error {
	data, err := json.Marshal(message)
	if err != nil {
		return err
	}
	if int64(len(data)) > r.conn.MaxPayload() {
		digest := store.Sum(data)
		if err := r.uploadBytes(ctx, digest, data); err != nil {
			return err
		}
		data = []byte(digest)
	}
	return r.persist(ctx, func(ctx context.Context) error {
		_, err := r.js.Publish(ctx, r.subject(to), data)
		return err
	})
}

// read decodes what send sent.
func (r *run) read(ctx context.Context, message jetstream.Msg, into any) error {
	if digest := core.Digest(message.Data()); store.Valid(digest) {
		return r.downloadJSON(ctx, digest, into)
	}
	return json.Unmarshal(message.Data(), into)
}

// unhurried is for transfers of any size. The object store gives a context that has no
// deadline five seconds in all, and while it reads looks for the end of one only when its
// deadline comes. So this one's is always near, and never reached.
type unhurried struct{ context.Context }

func (unhurried) Deadline() (time.Time, bool) { return time.Now().Add(dialTimeout), true }

func (r *run) upload(ctx context.Context, digest core.Digest, content io.ReadSeeker) error {
	return r.persist(ctx, func(ctx context.Context) error {
		_, err := content.Seek(0, io.SeekStart)
		if err == nil {
			_, err = r.objects.Put(unhurried{ctx}, jetstream.ObjectMeta{Name: string(digest)}, store.Checked(content, digest))
		}
		return err
	})
}

func (r *run) uploadBytes(ctx context.Context, digest core.Digest, content []byte) error {
	return r.upload(ctx, digest, bytes.NewReader(content))
}

// download calls take with an object's content, anew if the transfer breaks.
func (r *run) download(ctx context.Context, digest core.Digest, take func(io.Reader) error) error {
	return r.persist(ctx, func(ctx context.Context) error {
		object, err := r.objects.Get(unhurried{ctx}, string(digest))
		if err != nil {
			return err
		}
		defer object.Close()
		return take(object)
	})
}

func (r *run) downloadJSON(ctx context.Context, digest core.Digest, into any) error {
	var data []byte
	err := r.download(ctx, digest, func(from io.Reader) (err error) {
		data, err = io.ReadAll(store.Checked(from, digest))
		return err
	})
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}
