package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/graphc/graphc/runtime/event"
	"github.com/graphc/graphc/runtime/internal/admit"
	"github.com/graphc/graphc/runtime/store"
)

func (s *server) listRuns(w http.ResponseWriter, r *http.Request) error {
	query, err := readQuery(r)
	if err != nil {
		return err
	}
	page, err := s.pageOfRuns(r.Context(), query)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, page)
}

type runsPage struct {
	Runs []store.Found `json:"runs"`
	Next *string       `json:"next_cursor"`
}

func (s *server) pageOfRuns(ctx context.Context, query store.Query) (runsPage, error) {
	query.Limit++ // to know whether there is another page
	rows, err := s.Engine.Find(ctx, query)
	page := runsPage{Runs: append([]store.Found{}, rows...)}
	if len(rows) == query.Limit {
		last := rows[len(rows)-2]
		page.Runs, page.Next = rows[:len(rows)-1], new(strconv.FormatInt(last.Created.UnixMicro(), 10)+"_"+last.ID)
	}
	return page, err
}

// indexOldRuns makes the first search after an upgrade, so that no person has to wait for it.
// If it fails, the next search tries again.
func (s *server) indexOldRuns(ctx context.Context) {
	_, err := s.Engine.Find(ctx, store.Query{NeedsPerson: true, Filter: store.Filter{Limit: 1}})
	cannotSearch := errors.Is(err, event.InvalidInput)
	if err != nil && !cannotSearch && ctx.Err() == nil {
		s.Log.Warn("cannot read the runs of earlier releases, so a search will have to", "error", err.Error())
	}
}

func readQuery(r *http.Request) (query store.Query, err error) {
	// URL.Query would drop a parameter that it cannot read, and the answer would have too many runs.
	given, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return query, invalid("the parameters cannot be read: write %% as %%25, and ; as %%3B")
	}
	known := []string{"graph", "status", "search", "input", "thread", "needs_person", "limit", "cursor"}
	for name := range given {
		if !slices.Contains(known, name) {
			return query, invalid("the parameters are `%s`, and not %.80q", strings.Join(known, "`, `"), name)
		}
	}
	query.Search, query.Inputs, query.Thread = given.Get("search"), given["input"], given.Get("thread")
	if given.Has("needs_person") {
		if query.NeedsPerson, err = strconv.ParseBool(given.Get("needs_person")); err != nil {
			return query, invalid("`needs_person` is true or false, and not %.80q", given.Get("needs_person"))
		}
	}
	query.Filter, err = readFilter(given)
	return query, err
}

func readFilter(query url.Values) (filter store.Filter, err error) {
	const longestPage = 1000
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
