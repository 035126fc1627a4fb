package scenario

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"nacre.test/chaos/check"
	"nacre.test/chaos/client"
	"nacre.test/chaos/lab"
)

// Benchmarks measure times that only an idle machine keeps, and fail if one misses its target.
var Benchmarks = []Scenario{
	{Name: "bench-kill", Benchmark: true, Play: leaderLoss("kill", time.Second)},
	{Name: "bench-term", Benchmark: true, Play: leaderLoss("term", 100*time.Millisecond)},
	{Name: "bench-push", Benchmark: true, Play: pushDelay},
	{Name: "bench-heal", Benchmark: true, Play: healing},
}

const (
	leaderLosses   = 10
	eagerPause     = 2 * time.Millisecond
	pushesEachPair = 50
	pushTarget     = 20 * time.Millisecond
	healTarget     = 5 * time.Second
)

// The longest outlasts the 30 s after which leases end, and lets TCP back off far.
var partitionSeconds = []float64{1, 2.5, 5, 10, 20, 40}

type samples []float64 // seconds

func (s samples) quantile(q float64) float64 {
	return slices.Sorted(slices.Values(s))[int(q*float64(len(s)-1))]
}

// report judges one quantile, and shows the others.
func (s samples) report(r *Run, name string, q float64, target time.Duration) {
	spread := fmt.Sprintf("ms (%d samples: least %.1f, median %.1f, most %.1f)", len(s), s.quantile(0)*1000, s.quantile(0.5)*1000, s.quantile(1)*1000)
	r.Check(name, s.quantile(q)*1000, spread, Unless(s.quantile(q) <= target.Seconds(), "want at most %s", target))
}

func leaderLoss(fault string, target time.Duration) func(*Run) error {
	return func(r *Run) error {
		var gaps samples
		for range leaderLosses {
			gap, err := loseLeader(r, fault)
			if err != nil {
				return err
			}
			gaps = append(gaps, gap)
		}
		gaps.report(r, "longest-gap", 1, target)
		return nil
	}
}

// loseLeader gives the longest wait of any one writer on a follower. Each waits for its answer before it writes
// again, so a request that hangs counts in full. The leader has writers too, which are not measured.
func loseLeader(r *Run, fault string) (longest float64, err error) {
	leader, err := r.awaitLeader()
	if err != nil {
		return 0, err
	}
	writers := r.newCrew()
	var measured []*Recorder
	for _, through := range r.doors(r.Members...) {
		rec := r.NewRecorder()
		if through.member != leader.Name {
			measured = append(measured, rec)
		}
		writers.repeat(eagerPause, r.Timeout, func() func() {
			op := check.Op{Kind: check.Write, Key: through.member + "-" + through.via, Value: rec.unique()}
			return func() { rec.perform(through, op) }
		})
	}
	r.Rest(0.7, 0.9)
	from := r.Now()
	err = r.newNemesis().inflict(fault, []*lab.Member{leader}, nil)
	r.Rest(2, 2)
	to := r.Now()
	writers.stop()
	for _, rec := range measured {
		longest = max(longest, check.LongestGap(rec.History(), from, to))
	}
	return longest, errors.Join(err, r.Revive(leader))
}

func pushDelay(r *Run) error {
	for _, via := range []string{"grpc", "http"} {
		var delays samples
		for _, link := range everyLink(r.Members, lab.Cut{}) {
			more, err := timePushes(r, via, link.From, link.To)
			if err != nil {
				return err
			}
			delays = append(delays, more...)
		}
		delays.report(r, "median-"+via, 0.5, pushTarget)
	}
	return nil
}

// timePushes registers one new address after another, and times each from the call to the push that lists it.
func timePushes(r *Run, via string, from, to *lab.Member) (delays samples, err error) {
	services := []string{fmt.Sprintf("%s-%s-%s", via, from.Name, to.Name)}
	pushes := make(chan client.Delivery, 4*pushesEachPair)
	client.Subscribe(r.Context, to.Name, r.Route(to), services, func(got client.Delivery) {
		select {
		case pushes <- got:
		default: // the measuring is over
		}
	})
	instance := func(n int) client.Instance { return client.NewInstance(n, 1, map[string]string{}) }
	provider := client.NewProvider(r.Context, services, instance(0), func(string, string, client.Instance, error) {})
	defer provider.Die()
	if via == "grpc" {
		go provider.OverGRPC(r.Route(from), r.RedoDelay())
	} else {
		go provider.OverHTTP(r.Route(from), defaultBeat, false)
	}
	r.Rest(1, 1)
	for n := 1; n <= pushesEachPair; n++ {
		r.Rest(0.02, 0.06)
		began := time.Now()
		provider.Update(instance(n))
		for listed := false; !listed; {
			select {
			case got := <-pushes:
				listed = slices.ContainsFunc(got.Hosts, func(host client.Instance) bool { return host.IP == instance(n).IP })
			case <-time.After(r.Settle):
				return nil, fmt.Errorf("%s: no push of %s", services[0], instance(n))
			}
		}
		delays = append(delays, time.Since(began).Seconds())
	}
	return delays, nil
}

// healing cuts off the leader and a follower by turns, while providers come and go on every member and the majority
// changes a config. The clock stops when all members and subscribers have the right lists, and all members the config.
func healing(r *Run) error {
	fleet := r.NewFleet(1)
	for _, m := range r.Members {
		fleet.Subscribe("subscriber-"+m.Name, r.Route(m))
	}
	renewProviders(fleet)
	var times samples
	for round, seconds := range partitionSeconds {
		victim, err := r.awaitLeader()
		if err != nil {
			return err
		}
		if round%2 == 0 {
			victim = without(r.Shuffled(), victim)[0]
		}
		rec, rest := r.NewRecorder(), without(r.Members, victim)
		if err := r.newNemesis().inflict("partition", []*lab.Member{victim}, rest); err != nil {
			return err
		}
		renewProviders(fleet)
		writers := startKeyWriters(rec, r.doors(rest...), []string{fmt.Sprint(r.Name, round)})
		r.Rest(seconds, seconds)
		writers.stop()
		ledger := check.NewLedger(rec.History())
		if err := r.SetCuts(); err != nil {
			return err
		}
		took, problems := r.Await(r.Settle, func() []string { return append(fleet.compare(Exact), compareListeners(r, ledger, nil)...) })
		if len(problems) > 0 {
			return failure(problems)
		}
		r.Note("agreed %.3f s after a partition of %g s", took, seconds)
		times = append(times, took)
	}
	times.report(r, "longest", 1, healTarget)
	return nil
}

// renewProviders deregisters all, and gives each member a new provider of each kind.
func renewProviders(fleet *Fleet) {
	r := fleet.run
	for _, provider := range slices.Clone(fleet.Live) {
		fleet.Retire(provider, true)
	}
	for _, m := range r.Members {
		go fleet.Add(fleet.Services, map[string]string{"via": "grpc"}).OverGRPC(r.Route(m), r.RedoDelay())
		go fleet.Add(fleet.Services, map[string]string{"via": "http"}).OverHTTP(r.Route(m), defaultBeat, false)
	}
}
