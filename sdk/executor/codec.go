package executor

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tunerd/tunerd/core"
	pb "github.com/tunerd/tunerd/sdk/executor/executorpb"
)

// codec converts the messages that hold JSON, and keeps the first error.
type codec struct{ err error }

func (c *codec) encode(value any) []byte {
	encoded, err := json.Marshal(value)
	c.err = cmp.Or(c.err, err)
	return encoded
}

func (c *codec) decode(encoded []byte, into any) {
	c.err = cmp.Or(c.err, json.Unmarshal(encoded, into))
}

func (c *codec) targetTo(t core.Target) *pb.Target {
	return &pb.Target{
		Kind: t.Kind, SpecJson: t.Spec, OptionsJson: t.Options, ConstantsJson: c.encode(t.Constants),
		Files: retype[string](t.Files), Dir: t.Dir,
	}
}

func (c *codec) targetFrom(t *pb.Target) core.Target {
	target := core.Target{
		Kind: t.GetKind(), Spec: t.GetSpecJson(), Options: t.GetOptionsJson(),
		Files: retype[core.Digest](t.GetFiles()), Dir: t.GetDir(),
	}
	c.decode(t.GetConstantsJson(), &target.Constants)
	return target
}

func (c *codec) candidateTo(in core.Candidate) *pb.Candidate {
	return &pb.Candidate{ConfigJson: c.encode(in.Config), Artifact: artifactTo(in.Artifact)}
}

func (c *codec) candidateFrom(in *pb.Candidate) core.Candidate {
	candidate := core.Candidate{Artifact: artifactFrom(in.Artifact)}
	c.decode(in.ConfigJson, &candidate.Config)
	return candidate
}

func deviceTo(d core.Device) *pb.Device {
	return &pb.Device{Id: d.ID, Label: text(d.Label), Driver: text(d.Driver), Host: d.Host, Busy: d.Busy, Limits: d.Limits}
}

func deviceFrom(d *pb.Device) core.Device {
	return core.Device{ID: d.GetId(), Label: d.GetLabel(), Driver: d.GetDriver(), Host: d.GetHost(), Busy: d.GetBusy(), Limits: d.GetLimits()}
}

func artifactTo(a core.Artifact) *pb.Artifact {
	return &pb.Artifact{Digest: string(a.Digest), Data: a.Data, Identity: a.Identity, Metrics: a.Metrics}
}

func artifactFrom(a *pb.Artifact) core.Artifact {
	return core.Artifact{Digest: core.Digest(a.GetDigest()), Data: a.GetData(), Identity: a.GetIdentity(), Metrics: a.GetMetrics()}
}

func failureTo(f *core.Failure) *pb.Failure {
	if f == nil {
		return nil
	}
	return &pb.Failure{
		Status: string(f.Status), Message: text(f.Message), Log: text(f.Log),
		Transient: f.Transient, InputKey: f.InputKey, Signature: f.Signature,
	}
}

func failureFrom(f *pb.Failure) *core.Failure {
	if f == nil {
		return nil
	}
	return &core.Failure{
		Status: core.Status(f.Status), Message: f.Message, Log: f.Log,
		Transient: f.Transient, InputKey: f.InputKey, Signature: f.Signature,
	}
}

func measuredTo(m core.Measured) *pb.Measured {
	return &pb.Measured{
		Samples: each(m.Samples, func(s core.Sample) *pb.Sample { return &pb.Sample{Metrics: s} }),
		Failure: failureTo(m.Failure), Verified: m.Verified, Retried: int64(m.Retried), Throttled: int64(m.Throttled),
	}
}

func measuredFrom(m *pb.Measured) core.Measured {
	return core.Measured{
		Samples: each(m.Samples, func(s *pb.Sample) core.Sample { return s.Metrics }),
		Failure: failureFrom(m.Failure), Verified: m.Verified, Retried: int(m.Retried), Throttled: int(m.Throttled),
	}
}

// text mends what a compiler or driver wrote: protobuf refuses invalid UTF-8.
func text(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

func each[A, B any](items []A, convert func(A) B) []B {
	var converted []B
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

func retype[B, A ~string](files map[string]A) map[string]B {
	retyped := make(map[string]B, len(files))
	for path, digest := range files {
		retyped[path] = B(digest)
	}
	return retyped
}
