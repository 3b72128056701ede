package kernel

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tunerd/tunerd/core"
)

// referenceTimeout is the least that a reference function is given: it is written
// to be plain, not fast.
const referenceTimeout = 10 * time.Minute

// A truth holds the right outputs for one set of inputs. It stays on the device,
// and a new process computes it again.
type truth struct {
	outputs map[int]*output
	// complete is set when every other array must stay as it was.
	complete bool
}

type truthKey struct {
	project *project
	source  string
}

func (t *truth) free() {
	for _, o := range t.outputs {
		o.buffer.Free()
	}
}

// truth returns what k's outputs are compared with. It needs k only for expect files.
func (b *bench) truth(p *project, request core.MeasureRequest, k *loaded) (*truth, error) {
	kind, key := p.spec.reference(), truthKey{project: p}
	if kind == core.ReferenceDefault || kind == core.ReferenceFunction {
		if request.Reference == nil {
			return nil, errors.New("the request lacks its reference")
		}
		key.source = request.Reference.Artifact.Identity
	}
	if t := b.truths[key]; t != nil {
		return t, nil
	}
	t := &truth{outputs: map[int]*output{}}
	var err error
	switch kind {
	case core.ReferenceGiven:
		err = b.readExpected(t, k)
	case core.ReferenceFunction:
		err = b.fromFunction(t, p, request)
	case core.ReferenceDefault:
		err = b.fromDefault(t, p, request)
	}
	if err != nil {
		t.free()
		return nil, blameReference(err, request)
	}
	b.truths[key] = t
	return t, nil
}

// blameReference keeps a candidate from being marked for its reference's fault.
func blameReference(err error, request core.MeasureRequest) error {
	failure, _ := asFailure(err)
	if failure != nil && request.Reference != nil && slices.ContainsFunc(request.Candidates, func(c core.Candidate) bool {
		return c.Artifact.Identity != request.Reference.Artifact.Identity
	}) {
		failure.Message, failure.Transient = "its reference failed: "+failure.Message, true
	}
	return err
}

// addOutput allocates the right output of an argument, has fill write it, and surveys it.
func (b *bench) addOutput(t *truth, p *project, index int, a *array, fill func(Buffer) error) error {
	buffer, err := b.device.Alloc(a.size())
	if err != nil {
		return err
	}
	o := &output{elements: elements{buffer, a.Type, a.count}, name: a.Name, reduce: p.spec.Verify.Reduce[a.Name]}
	t.outputs[index] = o
	b.held += a.size()
	if err := fill(buffer); err != nil {
		return err
	}
	o.survey, err = b.survey(o.elements, o.reduce)
	return err
}

func (b *bench) readExpected(t *truth, k *loaded) error {
	for i, a := range k.arrays {
		if name := k.project.spec.Args[i].Expect; name != "" {
			file, err := k.project.openNpy(name)
			if err != nil {
				return err
			}
			if err := b.addOutput(t, k.project, i, a, func(to Buffer) error { return file.upload(to, a.Type) }); err != nil {
				return err
			}
			if name := k.project.spec.Args[i].Slack; name != "" {
				if t.outputs[i].slack, err = k.project.openNpy(name); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// record runs the reference on a bench, which may be the host's, and keeps on b
// every array that it changes.
func (b *bench) record(t *truth, p *project, on *bench, reference core.Candidate, timeout time.Duration) (*loaded, error) {
	k, err := on.load(p, reference)
	if err != nil {
		return nil, err
	}
	if err := on.runGuarded(k, timeout); err != nil {
		return nil, err
	}
	t.complete = true
	for i, a := range k.arrays {
		if a == nil || a.access == AccessScratch {
			continue
		}
		changed, err := on.changed(a)
		if err != nil {
			return nil, err
		}
		if changed && a.access == AccessRead {
			return nil, core.BadInput(argKey(i)+".access", "%q is declared as read, but the reference (%s) changes it", a.Name, reference.Config)
		}
		if !changed && p.spec.Verify.Reduce[a.Name] == "" {
			continue
		}
		err = b.addOutput(t, p, i, a, func(to Buffer) error {
			if on == b {
				return to.CopyFrom(a.live)
			}
			return b.scan(elements{a.live, a.Type, a.count}, 0, b.scratch[0], func(offset int64, raw []byte) error { return to.Write(offset, raw) })
		})
		if err != nil {
			return nil, err
		}
	}
	return k, nil
}

// vacuous is said of a reference that a kernel could match by doing nothing.
const vacuous = "changes none of its arguments by more than the tolerance (rtol under [verify]), or leaves them all NaN"

// passesIdle reports whether k's arrays, as they are before a run, agree with the truth.
func (b *bench) passesIdle(k *loaded, t *truth) (bool, error) {
	for i, want := range t.outputs {
		if want.unwritten == want.count {
			continue
		}
		if err := k.arrays[i].restore(); err != nil {
			return false, err
		}
		if failure, err := b.compare(k.arrays[i], want, k.project.spec.Verify); failure != nil || err != nil {
			return false, err
		}
	}
	return true, nil
}

func (b *bench) fromFunction(t *truth, p *project, request core.MeasureRequest) error {
	m, err := decodeManifest(request.Reference.Artifact)
	if err != nil {
		return err
	}
	on := b
	if m.Foreign {
		if on, err = b.openBench(b.host, core.Device{Host: true}, ""); err != nil {
			return err
		}
		on.tidy(b.seed)
		defer on.clear()
	}
	k, err := b.record(t, p, on, *request.Reference, max(request.Timeout, referenceTimeout))
	if err != nil {
		return err
	}
	idle, err := on.passesIdle(k, t)
	if idle {
		return fmt.Errorf("the reference function %s %s, so a kernel that does nothing would match it", p.spec.Reference.Name, vacuous)
	}
	return err
}

// fromDefault takes a configuration's output as the truth, if it could tell a right
// kernel from a wrong one.
func (b *bench) fromDefault(t *truth, p *project, request core.MeasureRequest) error {
	k, err := b.record(t, p, b, *request.Reference, request.Timeout)
	if err != nil {
		return err
	}
	unfit := func(format string, args ...any) error {
		return fmt.Errorf("the default configuration (%s) cannot serve as the reference: %s. Mend the kernel or its arguments, "+
			"or give [kernel] a reference or an argument an expect file", request.Reference.Config, fmt.Sprintf(format, args...))
	}
	if idle, err := b.passesIdle(k, t); err != nil {
		return err
	} else if idle {
		return unfit("it %s", vacuous)
	}
	allZero := true
	for i := range k.arrays {
		switch o := t.outputs[i]; {
		case o == nil:
		case o.unwritten > 0 && o.reduce == "" && o.typ.Float() && k.arrays[i].poisoned():
			return unfit("%d of the %d elements of %q are still the NaN that a write-only array starts as, so the kernel skips "+
				"them or reads them first (if it is meant to, give the array a fill)", o.unwritten, o.count, o.name)
		case o.nans > 0:
			return unfit("%d of the %d elements of %q are NaN", o.nans, o.count, o.name)
		default:
			allZero = allZero && o.nonzero == 0
		}
	}
	if allZero {
		return unfit("its outputs are all zero, which a kernel that computes nothing would match")
	}
	failure, err := b.check(k, t, request.Timeout)
	if failure != nil {
		return unfit("a second run on the same input disagrees with the first (%s), which points to a race or to state kept between runs", failure.Message)
	}
	return err
}
