package extract

import (
	"crawlrun/internal/convert"
	"crawlrun/schema"
)

// compileConversion reads the keys that say how a field's text is written.
func (c *compiler) compileConversion(f *field) {
	src := f.src
	isDate := src.Type == schema.Date || src.Type == schema.Datetime
	isNumber := src.Type == schema.Int || src.Type == schema.Float || src.Type == schema.Decimal || src.Type == schema.Duration
	for _, name := range src.Format {
		if !isDate && src.Type != schema.Duration {
			c.diags.Errorf(name.Pos, "`format` is for dates and durations; add `type: date`, `datetime` or `duration`, or remove it")
			break
		}
		if err := f.addFormat(name.Value); err != nil {
			c.diags.Errorf(name.Pos, "%v", err)
		}
	}
	var err error
	if src.Zone.IsSet() {
		if f.dates.Zone, err = convert.NewZone(src.Zone.Value); err != nil {
			c.diags.Errorf(src.Zone.Pos, "%v", err)
		} else if !isDate {
			c.diags.Errorf(src.Zone.Pos, "`zone` is for dates; add `type: date` or `type: datetime`, or remove it")
		}
	}
	if f.locale = convert.English; src.Locale.IsSet() {
		if f.locale, err = convert.NewLocale(src.Locale.Value); err != nil {
			c.diags.Errorf(src.Locale.Pos, "%v", err)
		} else if !isNumber && !isDate {
			c.diags.Errorf(src.Locale.Pos, "`locale` is for numbers and dates; add a `type` such as `decimal` or `date`, or remove it")
		}
	}
	f.dates.Locale, f.durations.Locale = f.locale, f.locale
}

func (f *field) addFormat(name string) error {
	if f.src.Type == schema.Duration {
		return f.durations.AddFormat(name)
	}
	format, err := convert.NewFormat(name)
	if err == nil {
		f.dates.Formats = append(f.dates.Formats, format)
	}
	return err
}
