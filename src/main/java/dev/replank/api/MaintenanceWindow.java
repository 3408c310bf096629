package dev.replank.api;

import dev.replank.text.BadInput;
import java.time.DateTimeException;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.format.TextStyle;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Hours of the week, by a zone's wall clock. A window that passes midnight belongs to the day on which it begins.
 *
 * @param until the first minute that is outside; the same as {@code from} for a whole day
 */
public record MaintenanceWindow(Set<DayOfWeek> days, LocalTime from, LocalTime until, ZoneId zone) {
    private static final String TIME = "(\\d{1,2}):(\\d\\d)";
    private static final Pattern FORM =
            Pattern.compile("(?:([A-Za-z][-A-Za-z, ]*?)\\s+)?" + TIME + "\\s*-\\s*" + TIME + "(?:\\s+(\\S+))?");

    /** The days default to every day. The zone defaults to UTC, so that the text means the same on every machine. */
    public static MaintenanceWindow parse(String text) {
        Matcher parts = FORM.matcher(text.strip());
        if (!parts.matches()) {
            throw bad(text, "is not a window");
        }
        LocalTime from = time(text, parts.group(2), parts.group(3));
        LocalTime until = time(text, parts.group(4), parts.group(5));
        boolean beginsAt24 = parts.group(2).equals("24");
        if (from.equals(until) && (beginsAt24 || !parts.group(4).equals("24"))) {
            throw bad(text, "has no length; a whole day is 00:00-24:00");
        }
        if (beginsAt24) {
            throw bad(text, "begins at 24:00, which is 00:00 of the next day");
        }
        Set<DayOfWeek> days = days(text, Objects.requireNonNullElse(parts.group(1), "Mon-Sun"));
        try {
            return new MaintenanceWindow(
                    days, from, until, ZoneId.of(Objects.requireNonNullElse(parts.group(6), "UTC")));
        } catch (DateTimeException unknown) {
            throw bad(text, "names no time zone that is known");
        }
    }

    /** The moment itself if the window is open then, or else when it next opens. */
    public Instant opens(Instant now) {
        for (LocalDate day = now.atZone(zone).toLocalDate().minusDays(1); ; day = day.plusDays(1)) {
            Instant start = moment(day.atTime(from));
            Instant end = moment((until.isAfter(from) ? day : day.plusDays(1)).atTime(until));
            if (days.contains(day.getDayOfWeek()) && end.isAfter(now) && end.isAfter(start)) {
                return start.isAfter(now) ? start : now;
            }
        }
    }

    @Override
    public String toString() {
        return days.stream().sorted().map(MaintenanceWindow::nameOf).collect(Collectors.joining(",")) + " " + from + "-"
                + (until.equals(LocalTime.MIDNIGHT) ? "24:00" : until) + " " + zone.getId();
    }

    /** How long it stays open at the most, daylight saving aside; empty if it never closes. */
    public Optional<Duration> longestOpening() {
        if (!from.equals(until)) {
            return Optional.of(Duration.between(from, until).plusDays(until.isAfter(from) ? 0 : 1));
        }
        // Whole days in a row are one opening.
        return days.size() == DayOfWeek.values().length
                ? Optional.empty()
                : days.stream()
                        .map(first -> Duration.ofDays(Stream.iterate(first, days::contains, day -> day.plus(1))
                                .count()))
                        .max(Comparator.naturalOrder());
    }

    /** A time that daylight saving skips means the instant of the change. A repeated time means its first occurrence. */
    private Instant moment(LocalDateTime time) {
        var change = zone.getRules().getTransition(time);
        return change != null && change.isGap()
                ? change.getInstant()
                : time.atZone(zone).toInstant();
    }

    private static LocalTime time(String text, String hours, String minutes) {
        int hour = Integer.parseInt(hours);
        int minute = Integer.parseInt(minutes);
        if (minute > 59 || hour * 60 + minute > 24 * 60) {
            throw bad(text, "has a time that no clock shows");
        }
        return LocalTime.of(hour % 24, minute);
    }

    private static Set<DayOfWeek> days(String text, String list) {
        Set<DayOfWeek> days = EnumSet.noneOf(DayOfWeek.class);
        for (String range : list.split(",", -1)) {
            String[] ends = range.split("-", 2);
            DayOfWeek last = day(text, ends[ends.length - 1].strip());
            for (DayOfWeek day = day(text, ends[0].strip()); day != last; day = day.plus(1)) {
                days.add(day);
            }
            days.add(last);
        }
        return Collections.unmodifiableSet(days);
    }

    private static DayOfWeek day(String text, String word) {
        return Arrays.stream(DayOfWeek.values())
                .filter(day -> nameOf(day).equalsIgnoreCase(word) || day.name().equalsIgnoreCase(word))
                .findFirst()
                .orElseThrow(() -> bad(text, "has a day that is not one of Mon to Sun"));
    }

    private static String nameOf(DayOfWeek day) {
        return day.getDisplayName(TextStyle.SHORT, Locale.ENGLISH);
    }

    private static BadInput bad(String text, String complaint) {
        return new BadInput("\"" + text + "\" " + complaint + ". Write it as 'Sat,Sun 02:00-06:00 Asia/Tokyo'.");
    }
}
