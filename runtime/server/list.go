package server

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/admit"
	"github.com/graphc/graphc/runtime/store"
)

func (s *server) listRuns(w http.ResponseWriter, r *http.Request) error {
	filter, err := readFilter(r)
	if err != nil {
		return err
	}
	filter.Limit++ // to know whether there is another page
	rows, err := s.Engine.List(r.Context(), filter)
	if err != nil {
		return err
	}
	page := struct {
		Runs []store.Run `json:"runs"`
		Next *string     `json:"next_cursor"`
	}{Runs: append([]store.Run{}, rows...)}
	if len(rows) == filter.Limit {
		last := rows[len(rows)-2]
		page.Runs, page.Next = rows[:len(rows)-1], new(strconv.FormatInt(last.Created.UnixMicro(), 10)+"_"+last.ID)
	}
	return writeJSON(w, http.StatusOK, page)
}

func readFilter(r *http.Request) (filter store.Filter, err error) {
	const longestPage = 1000
	query := r.URL.Query()
	for name := range query {
		if !slices.Contains([]string{"graph", "status", "limit", "cursor"}, name) {
			return filter, invalid("the parameters are `graph`, `status`, `limit` and `cursor`, and not %.80q", name)
		}
	}
	if filter.Graph = query.Get("graph"); strings.ContainsFunc(filter.Graph, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return filter, invalid("%.140q is not a graph's name", filter.Graph)
	}
	for name := range strings.FieldsFuncSeq(strings.Join(query["status"], ","), func(r rune) bool { return r == ',' }) {
		if status := event.Status(name); !slices.Contains(event.Statuses(), status) {
			return filter, invalid("`status` is one of %v, and not %.80q", event.Statuses(), name)
		} else if !slices.Contains(filter.Statuses, status) {
			filter.Statuses = append(filter.Statuses, status)
		}
	}
	if filter.Limit, err = strconv.Atoi(cmp.Or(query.Get("limit"), "50")); err != nil || filter.Limit < 1 || filter.Limit > longestPage {
		return filter, invalid("`limit` is a number from 1 to %d", longestPage)
	}
	if cursor := query.Get("cursor"); cursor != "" {
		created, id, _ := strings.Cut(cursor, "_")
		micros, err := strconv.ParseInt(created, 10, 64)
		if err != nil || id == "" || admit.CheckRunID(id) != nil {
			return filter, invalid("`cursor` is not the `next_cursor` of a page")
		}
		filter.After = &store.Run{ID: id, Created: time.UnixMicro(micros)}
	}
	return filter, nil
}
