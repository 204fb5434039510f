package sched

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// address names a job in a way that holds from one walk of the plan to the
// next: its subgraph path, node, loop passes, and item by value and occurrence.
// It is part of `node.key`, so its form cannot change. Ask while the job's pass
// is still going.
func (j *job) address() string {
	var address strings.Builder
	v := j.visit
	switch f := v.frame; {
	case f.address != "":
		address.WriteString(f.address)
	case f.owner != nil:
		address.WriteString(f.owner.childAddress())
	}
	address.WriteString(v.node.Name + v.frame.addressMarks(v.node))
	for p := v.turn.pass; p.outer != nil; p = p.outer.pass {
		address.WriteString("@" + strconv.Itoa(p.number))
	}
	if j.index >= 0 {
		if j.identity == "" {
			v.identifyItems()
		}
		address.WriteString("#" + j.identity)
	}
	return address.String()
}

func (s *subgraph) childAddress() string {
	return s.job.address() + s.part + "~" + strconv.Itoa(s.starts) + "/"
}

func (v *visit) identifyItems() {
	occurrences := make(map[[16]byte]int, len(v.items))
	for _, j := range v.items {
		data, _ := jsonvalue.Encode(j.item) // a JSON value always encodes
		sum := sha256.Sum256(data)
		value := [16]byte(sum[:16])
		occurrences[value]++
		j.identity = hex.EncodeToString(value[:]) + "." + strconv.Itoa(occurrences[value])
	}
}
