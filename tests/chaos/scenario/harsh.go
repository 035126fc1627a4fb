package scenario

import (
	"errors"
	"os"
	"time"

	"nacre.test/chaos/lab"
)

// HarshKinds lists the faults that strike a majority, change the members or overlap. They need Nacre.
var HarshKinds = []string{"term", "blackout", "freeze", "shatter", "bridge", "loss", "reset", "flap", "wipe", "remove", "transfer", "pair"}

const (
	lossPercent = 25
	flaps       = 6
)

func (n *nemesis) inflictHarshly(kind string, few, rest []*lab.Member) error {
	n.Note("%s: %s against %s", kind, names(few), names(rest))
	switch kind {
	case "term":
		return n.terminate(few[0])
	case "blackout":
		return n.inflict("kill", n.Members, nil)
	case "freeze":
		return n.inflict("pause", rest, nil)
	case "shatter":
		return n.SetCuts(everyLink(n.Members, lab.Cut{})...)
	case "bridge":
		return n.SetCuts(lab.Between(few, rest[1:])...)
	case "loss":
		return n.SetCuts(everyLink(n.Members, lab.Cut{Percent: lossPercent})...)
	case "reset":
		return n.flap(everyLink(n.Members, lab.Cut{Reset: true}))
	case "flap":
		return n.flap(lab.Between(few, rest))
	case "wipe":
		return n.wipe(few[0])
	case "remove":
		return n.remove(few[0], rest[0])
	case "transfer":
		return n.insist(rest[0], "transfer-leader", few[0].Address())
	}
	err := n.inflict("partition", few, rest)
	n.Rest(0, 1.5)
	return errors.Join(err, n.inflict("kill", rest[:1], nil))
}

func everyLink(members []*lab.Member, like lab.Cut) (cuts []lab.Cut) {
	for _, like.From = range members {
		for _, like.To = range without(members, like.From) {
			cuts = append(cuts, like)
		}
	}
	return cuts
}

func (n *nemesis) flap(cuts []lab.Cut) (err error) {
	for range flaps {
		err = errors.Join(err, n.SetCuts(cuts...))
		n.Rest(0.05, 0.8)
		err = errors.Join(err, n.SetCuts())
		n.Rest(0.05, 0.4)
	}
	return err
}

func (n *nemesis) terminate(victim *lab.Member) error {
	if victim.Terminate(n.Start) != 0 {
		return errors.New(victim.Name + " did not exit with 0 after SIGTERM")
	}
	return nil
}

// wipe first waits until the last empty member has its vote, since two lost disks may hold the only copies of a write.
func (n *nemesis) wipe(victim *lab.Member) error {
	if err := n.awaitWhole(); err != nil {
		return err
	}
	n.Kill(victim)
	n.kills = append(n.kills, time.Now())
	return os.RemoveAll(victim.DataDir())
}

// remove takes a running member out. Healing brings it back as a new one.
func (n *nemesis) remove(victim, through *lab.Member) error {
	if err := n.awaitWhole(); err != nil {
		return err
	}
	victim.ExpectEnd()
	if err := n.insist(through, "remove", victim.Address(), "--yes"); err != nil {
		return err
	}
	_, problems := n.Await(n.Settle, func() []string { return Unless(!victim.Running(), "%s outlives its removal", victim.Name) })
	n.kills = append(n.kills, time.Now())
	return errors.Join(failure(problems), os.RemoveAll(victim.DataDir()))
}
