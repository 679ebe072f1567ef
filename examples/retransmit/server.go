//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package main

// A server acknowledges each packet by sending it back, and counts a message the
// first time that it arrives.
type server struct {
	link     *link
	received []uint32 // messages so far, by connection
	report   *report
}

func newServer(link *link, cfg config, r *report) *server {
	return &server{link: link, received: make([]uint32, cfg.conns), report: r}
}

func (s *server) receive(p packet) {
	if p.conn >= uint32(len(s.received)) {
		return
	}
	if p.seq == s.received[p.conn]+1 {
		s.received[p.conn]++
		s.report.delivered++
	}
	s.link.send(p)
}
