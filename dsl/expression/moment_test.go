package expression

import (
	"fmt"
	"strings"
	"testing"
)

func TestDatesAsServersWriteThem(t *testing.T) {
	for _, text := range []string{
		"2025-04-07T10:00:00Z", "2025-04-07t10:00:00z", "2025-04-07T10:00", "2025-04-07 10:00:00 UTC", "2025-04-07T10:00:00Z\r\n",
		"2025-04-07 12:00:00+02:00", "2025-04-07 12:00:00+02", "2025-04-07T12:00:00.000+0200", "2025-04-07 06:00:00 -0400",
		"Mon, 07 Apr 2025 10:00:00 GMT", "Mon, 7 Apr 2025 10:00:00 GMT", "Mon,  7 Apr 2025 10:00:00 +0000", "Mon, 07 Apr 2025 10:00:00 -0000",
		"Mon, 7 Apr 2025 06:00:00 -0400 (EDT)", "7 Apr 2025 15:30:00 +0530", "Mon, 07 Apr 2025 12:00:00 +02:00", "Mon, 7 Apr 2025 6:00 EDT",
		"07 Apr 25 03:00 PDT", "mon, 07 apr 2025 10:00:00 ut", "Mon, 07 Apr 2025 10:00:00 Z", "Mon, 07 April 2025 05:00:00 CDT",
		"Monday, 07-Apr-25 10:00:00 GMT", "Mon, 07-Apr-2025 10:00:00 GMT", "Mon Apr  7 10:00:00 2025",
	} {
		wantResults(t, fmt.Sprintf(`date(%q).UTC() ==> "2025-04-07T10:00:00Z"`, text))
	}
	wantResults(t, `
		date("7 Apr 2025 13:00 +03", "2 Jan 2006 15:04 MST").UTC() ==> "2025-04-07T10:00:00Z"
		date("7 Apr 2025 18:00 CST", "2 Jan 2006 15:04 MST", "Asia/Shanghai").UTC() ==> "2025-04-07T10:00:00Z"
		date("10:00:00").Hour() ==> 10
		date("Mon, 7 Apr 2025 10:00:00 IST") ==> error: the offset of the zone "IST" is not known
		date("7 Apr 2025 10:00 BST", "2 Jan 2006 15:04 MST", "Europe/Zurich") ==> error: the offset of the zone "BST" is not known
		date("Mon, 31 Apr 2025 10:00:00 GMT") ==> error: is not a date
		date("(only: a comment)") ==> error: is not a date
		date("1745215200") ==> error: fromUnix(seconds)
		date(state.n) ==> error: fromUnix(seconds)`)
}

func TestUnixTime(t *testing.T) {
	wantResults(t, `
		[fromUnix(1745215200), fromUnix(1745215200123 / 1000), fromUnix("1745215200.000200"), fromUnix(-0.5)] ==> ["2025-04-21T06:00:00Z", "2025-04-21T06:00:00.123Z", "2025-04-21T06:00:00.0002Z", "1969-12-31T23:59:59.5Z"]
		fromUnix(1745215200123) ==> error: for milliseconds, write 'fromUnix(milliseconds / 1000)'
		fromUnix(12345678901234567891) ==> error: outside the years
		fromUnix("soon") ==> error: is not a number of seconds
		fromUnix("") ==> error: is not a number of seconds`)
}

func TestTheLeastAndGreatestMoment(t *testing.T) {
	wantResults(t, `
		let ts = ["2025-04-21T12:00:00+02:00", "2025-04-21T11:00:00Z", "2025-04-21T11:00:00.5Z"]; [min(ts), max(ts)] ==> ["2025-04-21T12:00:00+02:00", "2025-04-21T11:00:00.5Z"]
		max("Fri, 25 Apr 2025 06:00:00 GMT", [date("2025-04-22"), "Wed, 23 Apr 2025 06:00:00 GMT"]) ==> "Fri, 25 Apr 2025 06:00:00 GMT"
		[max(date("2025-04-22"), fromUnix(0)).Day(), min(duration("1h"), duration("5m"))] ==> [22, "5m0s"]
		max(["9", "10"]) ==> error: needs a string to be a timestamp, but one is "9"
		max([1, "2025-04-21"]) ==> error: cannot compare an integer with a string`)
	for _, row := range rows(`
		max(state.name, state.user.tags) ==> string | nil
		max(date(state.name), result.at).Year() ==> integer
		max(state.name, result.at) ==> string
		max(state.xs) ==> integer | nil
		max(result.n, 1) ==> number
		max(result.a, result.b) ==> any
		max(state.name, 1) ==> cannot compare
		max(date(state.name), duration("1s")) ==> cannot compare
		min(state.name, "b") ==> needs a string to be a timestamp
		date(1745215200) ==> fromUnix(seconds)`) {
		got, problems := mustParse(t, row[0]).Check(testEnv(t))
		if len(problems) == 0 && got.String() != row[1] || len(problems) > 0 && !strings.Contains(problems[0].Message+problems[0].Help, row[1]) {
			t.Errorf("%s: got %s %v, want %s", row[0], got, problems, row[1])
		}
	}
}
