package scenario

import (
	"errors"
	"slices"

	"nacre.test/chaos/lab"
)

// What an operator of Nacre sees and does.

func failure(problems []string) error {
	if len(problems) == 0 {
		return nil
	}
	return errors.New(problems[0])
}

// awaitWhole waits until each member says that all are voters, and that it reaches them.
func (r *Run) awaitWhole() error {
	_, problems := r.Await(r.Settle, func() (problems []string) {
		for _, m := range r.Members {
			status, err := r.HTTP(m).Status(r.Context)
			whole := status.Writable && status.VotersReachable == len(r.Members) && len(status.Members) == len(r.Members)
			problems = append(problems, Unless(whole, "the cluster is not whole; %s says %+v (error: %v)", m.Name, status, err)...)
		}
		return problems
	})
	return failure(problems)
}

func (r *Run) awaitLeader() (*lab.Member, error) {
	if err := r.awaitWhole(); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(r.Members, func(m *lab.Member) bool {
		status, err := r.HTTP(m).Status(r.Context)
		return err == nil && status.Leader == status.Self
	})
	if i < 0 {
		return nil, errors.New("no member leads")
	}
	return r.Members[i], nil
}

// insist repeats a `nacre cluster` command until it succeeds, or finds no such member after an unknown outcome.
func (r *Run) insist(through *lab.Member, arguments ...string) error {
	const exitNotFound, exitUnknown = 3, 7
	unknown := false
	_, problems := r.Await(r.Settle, func() []string {
		code, output := r.Operate(through, arguments...)
		r.Note("nacre cluster %q through %s: exit code %d: %s", arguments, through.Name, code, output)
		unknown = unknown || code == exitUnknown
		return Unless(code == 0 || unknown && code == exitNotFound, "nacre cluster %q: %s", arguments, output)
	})
	return failure(problems)
}
