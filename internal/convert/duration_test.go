package convert

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func TestDurations(t *testing.T) {
	for formats, lines := range map[string]string{
		"": `
			PT1H30M ; PT90M ; pt1.5h ; PT1,5H ; P0Y0M0DT1H30M0.000S ; PT5400S ; 1:30:00 ; 01:30:00 ; 1:30 h ; 90:00 min ; 1h30m0s ; 1h30 ; 1 h 30 min => 5400
			1 hr, 30 mins ; 1 hour and 30 minutes ; 1 Hour 30 Minutes ; 1.5 hours ; 1½ hours ; 1 1/2 hrs ; 90-minute ; Total time: 90 min ; about 90 mins. ; 90 min read ; 90' => 5400
			1 Std. 30 Min. ; 1,5 Stunden ; 1 heure et 30 minutes ; 1 hora y 30 minutos ; 1 ч 30 мин ; 1小时30分钟 ; 1時間30分 ; 1시간 30분 ; an hour and a half => 5400
			90 minutes mins ; 1 hour hr 30 minutes mins => 5400
			PT-5M ; -PT5M ; PT-496636H14M2S => !negative
			P1DT2H ; 1 day 2 hours ; 1d 2h ; 1 day, 2:00:00 ; 26:00:00 => 93600
			P2W ; 2 weeks => 1209600
			1:23.45 ; 83.45 s ; PT1M23.45S ; 1 min 23 s 450 ms ; 0:01:23,45 => 83.45
			3'45" ; 3m45 ; 3:45 min => 225
			1/3 hour ; 1,200 seconds => 1200
			0 ; PT0S ; P0D ; 0:00 => 0
			3:45 => !hours and minutes, or minutes and seconds
			90 => !no unit
			P1M ; P1Y ; 3 months => !no fixed number
			10-15 minutes ; 10 to 15 min ; 10 min - 15 min ; Prep 1 h Cook 20 min ; 20 min 1 h ; 1 hour and a half ; 2 hours ago ; 20 min plus chilling ; -5 min ; an hour and 5 minutes => !more than one
			P ; PT ; PT1H30 ; PT30M1H ; soon ; 4 servings ; 1:75:00 ; 1:02:03:04 => !not a length`,
		"%M:%S %M": "3:45 ; 3.75 => 225\n1:02:03 => 3723\n3:45 h => 13500",
		"%H:%M":    "3:45 => 13500",
	} {
		d := Durations{Locale: English}
		for name := range strings.FieldsSeq(formats) {
			if err := d.AddFormat(name); err != nil {
				t.Fatal(err)
			}
		}
		table(t, lines, func(text string) (any, error) { return d.Seconds(text) })
	}
}

func TestANumberCountsSecondsUnlessTheFormatSaysOtherwise(t *testing.T) {
	d := Durations{Locale: English}
	got, err := d.Seconds(90)
	expect(t, 90, got, err, "90")
	expect(t, "%M", nil, d.AddFormat("%M"), "<nil>")
	got, err = d.Seconds(1.5)
	expect(t, 1.5, got, err, "90")
	expect(t, "%H", nil, d.AddFormat("%H"), "!earlier format")
	expect(t, "%d", nil, d.AddFormat("%d"), "!not a format of a duration")
}

func TestDurationsAreReadAsGoWritesThem(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	for range 500 {
		want := time.Duration(r.Int64N(1e9)>>r.IntN(30)) * time.Millisecond
		got, err := Durations{Locale: English}.Seconds(want.String())
		if back, _ := time.ParseDuration(got.String() + "s"); err != nil || back != want {
			t.Fatalf("%v gave %v, %v", want, got, err)
		}
	}
}

func FuzzDuration(f *testing.F) {
	for _, seed := range []string{"P1DT2H3.5S", "1 1/2 hrs, 5 min", "1:02:03.5", "1小时30分钟", "3'45\"", "1h30"} {
		f.Add(seed)
	}
	d := Durations{Locale: English}
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := d.Seconds(text); err == nil && len(got.String()) < 900 {
			again, err := d.Seconds("PT" + got.String() + "S")
			expect(t, text, again, err, got.String())
		}
	})
}
