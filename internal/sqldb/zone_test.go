package sqldb

import (
	"math/rand/v2"
	"testing"
	"time"
)

func probed(loc *time.Location) Zone {
	return must(probeZone("SYSTEM", func(instants []int64) (walls []int64, err error) {
		for _, t := range instants {
			_, offset := time.Unix(t, 0).In(loc).Zone()
			walls = append(walls, t+int64(offset))
		}
		return walls, nil
	}))
}

func TestAProbedZoneAgreesWithTheRealOne(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 5))
	for _, name := range []string{"Europe/London", "America/Sao_Paulo", "Australia/Lord_Howe", "Asia/Kolkata", "UTC"} {
		loc := must(time.LoadLocation(name))
		zone := probed(loc)
		for range 2000 {
			// Most instants lie within three hours of a change of offset.
			at := time.Unix(1e8+random.Int64N(2e9), 0).In(loc)
			if start, _ := at.ZoneBounds(); start.Year() > 1971 {
				at = start.Add(time.Duration(random.IntN(25)-12)*15*time.Minute - time.Duration(random.IntN(2))*time.Second)
			}
			if got, want := zone.In(at.UTC()).Format(time.RFC3339), at.Format(time.RFC3339); got != want {
				t.Fatalf("%s shows %s as %s", name, want, got)
			}
			// This wall time may be one that summer time skips or repeats.
			wall := must(time.Parse(time.DateTime, at.Format(time.DateTime))).Add(time.Duration(random.IntN(2)) * time.Hour)
			want := must(time.ParseInLocation(time.DateTime, wall.Format(time.DateTime), loc)).Format(time.RFC3339)
			for _, z := range []Zone{zone, ZoneOf(loc)} {
				if got := z.At(wall).Format(time.RFC3339); got != want {
					t.Fatalf("%s reads %s as %s, want %s", name, wall.Format(time.DateTime), got, want)
				}
			}
		}
	}
}

func TestAWeekBeforeMidnightIsMidnightAcrossSummerTime(t *testing.T) {
	db := &DB{Dialect: MySQL, Zone: probed(must(time.LoadLocation("Europe/London")))}
	for _, wall := range []time.Time{time.Date(2031, 4, 1, 0, 0, 0, 0, time.UTC), time.Date(2031, 10, 28, 0, 0, 0, 0, time.UTC)} {
		if got, want := db.Arg(db.Zone.At(wall).AddDate(0, 0, -7)), wall.AddDate(0, 0, -7).Format(time.DateTime); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
