package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/sdk/store"
)

const (
	// gathering is how long idle workers get to join a new run, before a kind is picked.
	gathering = 250 * time.Millisecond
	// fullGathering also covers a worker that missed the server's notice of the run.
	fullGathering = gathering + lookEvery
	// shownRefusals bounds the workers that a waiting message explains.
	shownRefusals = 3
)

// kind is all that must be equal for two devices' results to be one job's.
type kind struct {
	label string
	// traits is a JSON object of texts.
	traits string
}

func kindOf(description core.Description, d core.Device) kind {
	traits := map[string]string{"executor": description.Name, "driver": d.Driver}
	maps.Copy(traits, description.Identity)
	for name, limit := range d.Limits {
		traits[name] = fmt.Sprint(limit)
	}
	encoded, _ := json.Marshal(traits) // strings always encode
	return kind{d.Label, string(encoded)}
}

// offer is one worker's answer about a target.
type offer struct {
	*member
	description core.Description
	devices     map[kind][]core.Device
	// refusal says why there are no devices.
	refusal    error
	passedOver atomic.Bool
}

// unlike says why an offer has no device of a kind.
func (o *offer) unlike(wanted kind) string {
	if o.refusal != nil {
		return o.refusal.Error()
	}
	for own := range o.devices {
		var has, wants map[string]string
		if own.label != wanted.label || errors.Join(json.Unmarshal([]byte(own.traits), &has), json.Unmarshal([]byte(wanted.traits), &wants)) != nil {
			continue
		}
		for _, name := range slices.Concat(slices.Sorted(maps.Keys(wants)), slices.Sorted(maps.Keys(has))) {
			if has[name] != wants[name] {
				return fmt.Sprintf("for %s it has %q, and the job %q", name, has[name], wants[name])
			}
		}
	}
	return fmt.Sprintf("it has %s, and the job %s", o.description.Devices[0].Label, wanted.label)
}

// commonest picks the kind that has the most devices, and describes them.
func commonest(offers []*offer) (kind, core.Description) {
	found := map[kind]core.Description{}
	for _, o := range offers {
		for k, devices := range o.devices {
			description := o.description
			description.Devices = slices.Concat(found[k].Devices, devices)
			found[k] = description
		}
	}
	// Ties go the same way in every run, which can then resume the last.
	best := slices.MinFunc(slices.Collect(maps.Keys(found)), func(a, b kind) int {
		return cmp.Or(len(found[b].Devices)-len(found[a].Devices), cmp.Compare(a.label, b.label), cmp.Compare(a.traits, b.traits))
	})
	return best, found[best]
}

// survey asks each worker, as it joins, what it would run a target on.
type survey struct {
	coordinator *Coordinator
	job         Job
	posting     posting
	// label, if set, leaves out all other devices.
	label string

	mu sync.Mutex
	// offers is by the member's ID, and holds nil until it has answered.
	offers map[string]*offer
}

func (e *Executor) newSurvey(ctx context.Context, target core.Target) (*survey, error) {
	p := posting{Executor: e.job.Executor}.of(target)
	if program := e.job.Program; program != "" {
		p.Dir = cmp.Or(p.Dir, filepath.Dir(program))
		path, pathErr := filepath.Rel(p.Dir, program)
		digest, err := store.SumFile(program)
		if err = cmp.Or(pathErr, err); err != nil {
			return nil, err
		}
		p.Program = map[string]core.Digest{path: digest}
	}
	// The files go now, so that later edits cannot reach the job.
	_, err := e.coordinator.current.Load().post(ctx, p)
	return &survey{coordinator: e.coordinator, job: e.job, posting: p, offers: map[string]*offer{}}, err
}

// poll asks the workers that are new. It returns the answers of those present, and how many are to come.
func (v *survey) poll() (offers []*offer, awaited int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, m := range v.coordinator.current.Load().roll() {
		switch o, asked := v.offers[m.id()]; {
		case m.ctx.Err() != nil:
		case o != nil:
			offers = append(offers, o)
		case !asked:
			v.offers[m.id()] = nil
			go v.ask(m)
			fallthrough
		default:
			awaited++
		}
	}
	return offers, awaited
}

func (v *survey) ask(m *member) {
	o := &offer{member: m, devices: map[kind][]core.Device{}}
	o.description, o.refusal = v.describe(m)
	for _, d := range o.description.Devices {
		if k := kindOf(o.description, d); o.refusal == nil && cmp.Or(v.label, d.Label) == d.Label {
			d.Worker = m.id()
			o.devices[k] = append(o.devices[k], d)
		}
	}
	if len(o.devices) == 0 && o.refusal == nil {
		o.refusal = errors.New("it has no such device")
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.offers[o.id()] = o
}

func (v *survey) describe(m *member) (core.Description, error) {
	if m.Protocol != Protocol {
		return core.Description{}, errors.New("it runs another version of tunerd")
	}
	answer, err := m.call(m.ctx, v.posting, request{})
	if err = cmp.Or(err, answer.err()); err != nil {
		return core.Description{}, err
	}
	description, err := v.job.Narrow(answer.Description)
	if input, ok := errors.AsType[*core.InputError](err); ok {
		err = errors.New(input.Cause) // another worker may yet have the device
	}
	return description, err
}

// withdraw stops the use of a worker that has broken, unless it is the last of its kind.
func (v *survey) withdraw(broken *offer, of kind, why error) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, other := range v.offers {
		if other != nil && other.member != broken.member && other.ctx.Err() == nil && other.devices[of] != nil {
			v.offers[broken.id()] = &offer{member: broken.member, refusal: why}
			return true
		}
	}
	return false
}

// find returns the offer of a worker that is still in use, or nil.
func (v *survey) find(id string) *offer {
	v.mu.Lock()
	defer v.mu.Unlock()
	if o := v.offers[id]; o != nil && o.refusal == nil {
		return o
	}
	return nil
}

// await returns the offers that have devices, once there is one. It waits for the slowest
// worker if all are wanted, and otherwise for a lease after the first that has devices.
func (v *survey) await(ctx context.Context, all bool) ([]*offer, error) {
	var said string
	for noneAble := time.Now(); ; {
		offers, awaited := v.poll()
		s := v.coordinator.current.Load()
		age := time.Since(s.opened)
		able := slices.DeleteFunc(slices.Clone(offers), func(o *offer) bool { return o.refusal != nil })
		settled := awaited == 0 && age > fullGathering
		if len(able) == 0 {
			noneAble = time.Now()
		} else if settled || !all && age > gathering && (awaited == 0 || time.Since(noneAble) > beatsPerLease*s.beat) {
			return able, nil
		}
		if settled {
			if i := slices.IndexFunc(offers, func(o *offer) bool { return badInput(o.refusal) }); i >= 0 {
				return nil, offers[i].refusal
			}
			if text := v.waitingText(offers); text != said {
				said = text
				v.coordinator.say(text)
			}
		}
		if !pause(ctx, 5*time.Millisecond) {
			return nil, ctx.Err()
		}
	}
}

func (v *survey) waitingText(refused []*offer) string {
	lines := []string{fmt.Sprintf("waiting for a worker with a device for the %s executor, at %s", v.job.Executor, v.coordinator.link.hosts)}
	if len(refused) == 0 {
		lines[0] += "; none has joined yet: start `tunerd worker` on each node"
	}
	for _, o := range refused[:min(len(refused), shownRefusals)] {
		lines = append(lines, fmt.Sprintf("  not %s: %v", o.Name, o.refusal))
	}
	if len(refused) > shownRefusals {
		lines = append(lines, fmt.Sprintf("  nor %d more", len(refused)-shownRefusals))
	}
	return strings.Join(lines, "\n")
}
