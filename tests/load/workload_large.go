// Workloads at sizes and lengths that few users reach. `all` leaves them out.

package main

import "time"

// crowdService fills one service with hosts, each on a connection of its own.
func (b *bench) crowdService() (service string, owners []*session) {
	service, owners = b.name(0), b.sessions(max(b.scaled(10_000), b.connections), "naming")
	each("registering", len(owners), setupWidth, func(i int) step { return calling(owners[i], register(service, i)) })
	b.awaitHosts("waiting for instances", 1, len(owners))
	return service, owners
}

func largeServiceRegister(b *bench) {
	service, owners := b.crowdService()
	callers, writes := make([]caller, b.connections), make([]*request, b.connections)
	for i := range callers {
		callers[i], writes[i] = owners[i], register(service, i)
	}
	last := writes[0].revision()
	b.measureRate(writeLanes(callers, writes))
	b.readBack("naming", 1, func(int) *request { return query(service, hasHost(0, string(last))) })
}

func largeServiceQuery(b *bench) {
	service, owners := b.crowdService()
	reads := []*request{query(service, hasHosts(service, len(owners)))}
	b.measureRate(readLanes(b.grpcCallers("naming"), reads))
}

// An operation is a publish, its notice with the ack, and the listen that follows.
func largeListener(b *bench) {
	configs := b.seedConfigs(max(b.scaled(10_000), b.connections), 1<<10)
	listener, callers := b.sessions(1, "config")[0], b.grpcCallers("config")
	must("listening", await(patience, calling(listener, listen(configs...))))
	notified := map[string]func(){}
	listener.onPush = func(_ string, body []byte) {
		if then := notified[string(jsonString(body, `"dataId"`))]; then != nil {
			after(0, then)
		}
	}
	writes := make([]*request, len(configs))
	revisions := make([]revision, len(configs))
	for i, c := range configs {
		writes[i] = publishConfig(c.key, c.text)
		revisions[i] = writes[i].revision()
	}
	var lanes []step
	for first, writer := range callers[:b.connections] {
		at := first
		lanes = append(lanes, func(done func(error)) {
			c, rev, write := configs[at], revisions[at], writes[at]
			if at += b.connections; at >= len(configs) {
				at = first
			}
			rev.advance()
			notified[c.key] = func() {
				delete(notified, c.key)
				listener.call(listen(config{c.key, rev.fill(c.text)}), done)
			}
			writer.call(write, b.count)
		})
	}
	b.measureRate(lanes)
}

// storm has all clients connect at once, as after an outage, three times over.
func storm(b *bench) {
	const rounds = 3
	configs, count := b.seedConfigs(200, 1<<10), b.scaled(10_000)
	service := func(i int) string { return b.name(i / hostsPerService) }
	var times []time.Duration
	all := make([]*session, count)
	for round := range rounds {
		for _, s := range all[:min(round, 1)*count] {
			s.close(errClosed)
		}
		began := now()
		each("reconnecting", count, count, func(i int) step {
			return inOrder(
				func(done func(error)) { all[i] = connect(b.nodes[i%len(b.nodes)].grpc, "naming", done) },
				func(done func(error)) { all[i].call(register(service(i), i), done) },
				func(done func(error)) { all[i].call(subscribe(service(i+1)), done) },
				func(done func(error)) { all[i].call(listen(configs[i%195:i%195+5]...), done) },
			)
		})
		times = append(times, now()-began)
		b.readBack("naming", count, func(i int) *request { return query(service(i), hasHost(i, blank)) })
	}
	b.figures["last_ms"] = percentileMillis(times, 50)
}

// steady publishes and churns at a moderate pace, for whoever watches the server meanwhile.
func steady(b *bench) {
	const width = 8
	callers := b.grpcCallers("config")[:min(width, b.connections)]
	writes := make([]*request, max(b.scaled(1000), width))
	for i := range writes {
		writes[i] = publishConfig(b.name(i), configText(b.name(i), 1<<10))
	}
	cycles := 0
	visit := func(done func(error)) {
		cycles++
		n := cycles
		var s *session
		inOrder(
			func(done func(error)) { s = connect(b.nodes[n%len(b.nodes)].grpc, "naming", done) },
			func(done func(error)) { s.call(register(b.name(n/100), n), done) },
			func(done func(error)) { s.call(subscribe(b.name(n/100)), done) },
		)(func(err error) {
			s.reset()
			s.close(errClosed)
			done(err)
		})
	}
	t := b.startTraffic(append(writeLanes(callers, writes), visit, visit), 20*time.Millisecond)
	m := b.startMeter()
	t.recording = true
	sleep(b.duration)
	b.figures["ops_per_s"] = m.stop(len(t.latencies))
	t.stop()
	b.recordLatencies(t.latencies)
}

// healthChecks holds connections that do what an SDK does when its application asks nothing.
func healthChecks(b *bench) {
	const period = 5 * time.Second
	all := b.sessions(b.scaled(10_000), "naming")
	lanes := make([]step, len(all))
	for i, s := range all {
		check, offset := calling(s, healthCheck), period*time.Duration(i)/time.Duration(len(all))
		lanes[i] = func(done func(error)) {
			after(offset, func() { check(done) })
			offset = period
		}
	}
	t := b.startTraffic(lanes, 0)
	sleep(period)
	m := b.startMeter()
	t.recording = true
	sleep(b.duration)
	b.figures["ops_per_s"] = m.stop(len(t.latencies))
	t.stop()
}
