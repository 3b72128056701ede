package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// DefaultLease is about how long a party may be silent before the others give up on it.
	DefaultLease = 10 * time.Second
	// ShortestLease leaves time for five round trips.
	ShortestLease = time.Second

	// A key is renewed at every beat, and expires after half a lease. Its owner is gone once
	// it is missed several times in a row, which gives everyone time after a server's restart.
	beatsPerLease = 5
	mostMisses    = 3

	// coordinatorKey is the coordinator's among the present, and its address in the queue.
	coordinatorKey = "coordinator"
)

// runName matches only what a coordinator made, so that nothing else is joined or removed.
var runName = regexp.MustCompile(`^tunerd-[A-Z2-7]{26}$`)

// run is what one coordinator has on the server. All three parts have its name.
type run struct {
	*link
	name    string
	beat    time.Duration
	present jetstream.KeyValue
	objects jetstream.ObjectStore
}

// createRun makes the bucket first and the coordinator's key last. So a run that has the
// key is whole, and all that is left of any other can be found.
func (l *link) createRun(ctx context.Context, lease time.Duration) (*run, error) {
	r := &run{link: l, name: "tunerd-" + rand.Text()[:26], beat: lease / beatsPerLease}
	err := l.persist(ctx, func(ctx context.Context) (err error) {
		if r.present, err = l.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: r.name, TTL: lease / 2}); err != nil {
			return err
		}
		if r.objects, err = l.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: r.name}); err != nil {
			return err
		}
		queue := jetstream.StreamConfig{Name: r.name, Subjects: []string{r.subject("*")}, Retention: jetstream.WorkQueuePolicy}
		if _, err = l.js.CreateStream(ctx, queue); err != nil {
			return err
		}
		_, err = r.present.Put(ctx, coordinatorKey, nil)
		return err
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("making the job's streams on the NATS server: %w", err), l.removeRun(ctx, r.name))
	}
	return r, nil
}

// openRun gives a run without its objects, which may not be there yet.
func (l *link) openRun(ctx context.Context, name string) (*run, error) {
	present, err := l.js.KeyValue(ctx, name)
	if err != nil {
		return nil, err
	}
	status, err := present.Status(ctx)
	if err != nil {
		return nil, err
	}
	return &run{link: l, name: name, beat: max(ShortestLease, 2*status.TTL()) / beatsPerLease, present: present}, nil
}

func (r *run) subject(to string) string { return r.name + "." + to }

// farewell is how long a party that is ending waits for the server.
const farewell = 5 * time.Second

// removeRun works even after ctx has ended. The bucket goes last, as it is how a run is found.
func (l *link) removeRun(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewell)
	defer cancel()
	for _, remove := range []func(context.Context, string) error{l.js.DeleteStream, l.js.DeleteObjectStore, l.js.DeleteKeyValue} {
		err := l.persist(ctx, func(ctx context.Context) error { return remove(ctx, name) })
		if err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
			return fmt.Errorf("removing the job's streams from the NATS server: %w", err)
		}
	}
	return nil
}

func (l *link) listRuns(ctx context.Context) (names []string, err error) {
	buckets := l.js.KeyValueStoreNames(ctx)
	for name := range buckets.Name() {
		if runName.MatchString(name) {
			names = append(names, name)
		}
	}
	return names, buckets.Error()
}

// sweep removes the runs in which nobody has been heard for a lease, by the server's clock.
// Their coordinators were killed, and no worker stayed to clear up.
func (l *link) sweep(ctx context.Context) error {
	names, err := l.listRuns(ctx)
	for _, name := range names {
		stream, findErr := l.js.Stream(ctx, "KV_"+name)
		if findErr != nil {
			continue // its own coordinator has just removed it
		}
		info := stream.CachedInfo()
		if silence := min(info.TimeStamp.Sub(info.Created), info.TimeStamp.Sub(info.State.LastTime)); silence > 2*info.Config.MaxAge {
			err = errors.Join(err, l.removeRun(ctx, name))
		}
	}
	return err
}

// receive hands over each message for one address. JetStream delivers a message again
// until it is acknowledged, so the handler must bear repeats.
func (r *run) receive(ctx context.Context, address string, handle jetstream.MessageHandler) (jetstream.ConsumeContext, error) {
	consumer, err := r.js.CreateOrUpdateConsumer(ctx, r.name, jetstream.ConsumerConfig{
		Durable: address, FilterSubject: r.subject(address), AckWait: 2 * r.beat, MaxAckPending: -1,
	})
	if err != nil {
		return nil, err
	}
	return consumer.Consume(handle, jetstream.PullHeartbeat(time.Second),
		jetstream.ConsumeErrHandler(func(_ jetstream.ConsumeContext, err error) { r.complain(err) }))
}
