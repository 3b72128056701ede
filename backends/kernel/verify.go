package kernel

import (
	"slices"
	"time"

	"github.com/tunerd/tunerd/core"
)

// runGuarded runs a kernel whose effects are not known yet. An overrun is an error.
func (b *bench) runGuarded(k *loaded, timeout time.Duration) (err error) {
	k.changes = slices.DeleteFunc(slices.Clone(k.arrays), func(a *array) bool { return a == nil })
	if k.first, err = b.run(k, RunOptions{}, timeout); err != nil {
		return err
	}
	for _, a := range k.changes {
		if err := a.checkGuards(b.scratch[0]); err != nil {
			return err
		}
	}
	return nil
}

// changed reports whether the last run changed an array that had content.
func (b *bench) changed(a *array) (bool, error) {
	if a.initial == nil {
		return true, nil
	}
	same, err := b.identical(a.live, a.initial, a.size())
	a.stale = !same
	return !same, err
}

// check runs a kernel once and compares all of its arrays with the truth.
func (b *bench) check(k *loaded, t *truth, timeout time.Duration) (*core.Failure, error) {
	if err := b.runGuarded(k, timeout); err != nil {
		return nil, err
	}
	var changes []*array
	verified := len(t.outputs) > 0
	for i, a := range k.arrays {
		if a == nil {
			continue
		}
		if want := t.outputs[i]; want != nil {
			if failure, err := b.compare(a, want, k.project.spec.Verify); failure != nil || err != nil {
				return signed(failure, i), err
			}
			changes = append(changes, a)
			continue
		}
		switch changed, err := b.changed(a); {
		case err != nil:
			return nil, err
		case !changed:
		case a.access == AccessRead:
			return core.Fail(core.StatusWrongResult, "changes %q, whose access is read", a.Name), nil
		case t.complete && a.access != AccessScratch:
			return signed(core.Fail(core.StatusWrongResult,
				`changes %q, which the reference leaves alone; if it is working memory, give it access = "scratch"`, a.Name), i), nil
		default:
			changes, verified = append(changes, a), verified && a.access == AccessScratch
		}
	}
	k.changes, k.checked, k.verified = changes, t, verified
	return nil, nil
}

// signed adds to a failure's signature which argument differed.
func signed(failure *core.Failure, index int) *core.Failure {
	if failure != nil {
		failure.Signature = append(failure.Signature, float64(index))
	}
	return failure
}
