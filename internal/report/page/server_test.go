package page

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/report"
)

func serve(t *testing.T) *Dashboard {
	t.Helper()
	dashboard, err := Serve(0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = dashboard.http.Close() })
	return dashboard
}

// get asks the test's own server, under another name if host is not empty.
func get(t *testing.T, address, host string) (int, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Host = host
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(body)
}

func TestOnlyThePrintedAddressIsServed(t *testing.T) {
	d := serve(t)
	d.End(core.Result{Name: "private kernel"}, nil)
	root := strings.TrimSuffix(d.URL, d.secret+"/")
	if !strings.HasPrefix(root, "http://127.0.0.1:") || serve(t).secret == d.secret {
		t.Fatalf("the address is %s", d.URL)
	}
	for _, c := range []struct {
		address, host string
		status        int
	}{
		{d.URL, "", 200}, {d.URL, "localhost:9000", 200}, {d.URL, "[::1]:9000", 200}, {root + d.secret, "", 200}, {d.URL + "updates?after=0", "", 200},
		{d.URL, "rebound.example", 403}, {d.URL + "updates?after=0", "localhost.rebound.example:80", 403},
		{root, "", 403}, {root + "updates?after=0", "", 403}, {root + d.secret[1:] + "/", "", 403},
		{d.URL + "other", "", 404}, {d.URL + "updates?after=x", "", 400},
	} {
		if status, body := get(t, c.address, c.host); status != c.status || strings.Contains(body, "private kernel") != (status == 200) {
			t.Errorf("%s as %q: status %d, want %d: %.80s", c.address, c.host, status, c.status, body)
		}
	}
}

func TestAnUpdateHoldsOnlyWhatChanged(t *testing.T) {
	d := serve(t)
	d.publish(0, []byte("1"))
	go d.publish(1, []byte("2"))
	if _, body := get(t, d.URL+"updates?after=1", ""); body != `{"version":2,"done":false,"runs":[null,2]}` {
		t.Errorf("got %s", body)
	}
	go d.Close()
	if _, body := get(t, d.URL+"updates?after=2", ""); body != `{"version":3,"done":true,"runs":[null,null]}` {
		t.Errorf("got %s", body)
	}
}

// slowDevice takes an hour over each measurement.
type slowDevice struct{ core.Executor }

func (slowDevice) Measure(context.Context, core.MeasureRequest) (core.Measurement, error) {
	time.Sleep(time.Hour)
	return core.Measurement{}, nil
}

func TestUpdatesAreFewAndNeverDuringATimingOnTheCPU(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := &Dashboard{server: &server{news: make(chan struct{})}}
		job := core.Job{Name: "job", Executor: slowDevice{}}
		d.Follow(&job, report.Context{})
		for _, trial := range madeUp(1000, 2).Trials {
			job.Observe(core.TrialFinished{Trial: trial})
			time.Sleep(10 * time.Millisecond)
		}
		time.Sleep(leastRest)
		synctest.Wait()
		if u, _ := d.since(0); u.version > 23 || !strings.Contains(string(u.runs[0]), `"value":"1,000"`) {
			t.Errorf("%d updates in ten seconds, of which the last is %.300s", u.version, u.runs[0])
		}

		live := d.job
		for _, host := range []bool{true, false} {
			go func() { _, _ = job.Executor.Measure(t.Context(), core.MeasureRequest{Device: core.Device{Host: host}}) }()
			synctest.Wait()
			free := live.turns.TryLock()
			if free {
				live.turns.Unlock()
			}
			if free == host {
				t.Errorf("with Host %v, the dashboard may work: %v", host, free)
			}
			time.Sleep(2 * time.Hour)
		}
		d.End(core.Result{Name: "job"}, nil)
	})
}
