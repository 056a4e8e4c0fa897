#include "app/editor/help/lessons.h"

#include "core/ir/print.h"

enum { TILE_ROWS = 6, NARROW_TILE = 16, WIDE_TILE = 64 };

typedef struct {
  TwArena *arena;
  TwSchedule *schedule; /* after the lessons so far */
  TwLessons lessons;
} Course;

/* `step` is what the gesture makes, or NULL. */
static void teach(Course *course, const TwStep *step, const char *from, const char *to,
                  const char *reason, const char *gesture) {
  g_autoptr(TwSchedule) before = course->schedule;
  g_autofree char *nest = tw_func_to_text(tw_schedule_get_nest(before));
  tw_append(course->arena, &course->lessons,
            (TwLesson){reason, gesture, from, to, tw_arena_strdup(course->arena, nest)});
  course->schedule = step ? tw_schedule_apply_step(before, step, NULL) : NULL;
  g_assert(course->schedule || !step);
}

#define format(...) tw_arena_printf(arena, __VA_ARGS__)
#define step(...) tw_step(arena, __VA_ARGS__)
#define order(a, b, c) ((TwStrings){.at = (const char *[]){a, b, c}, .count = 3})

TwLessons tw_list_lessons(TwArena *arena, const TwSchedule *start, const TwMachine *machine) {
  int columns = machine->vector_bytes >= 64 ? WIDE_TILE : NARROW_TILE;
  const char *intrinsic = format("gemm_%dx%d", TILE_ROWS, columns);
  Course course = {arena, .schedule = tw_schedule_ref(start)};
  teach(&course, step(TW_STEP_SPLIT, tw_loop("C", "j"), columns, "jo", "ji"), "ruler C.j", NULL,
        format(_("Each product waits for the sum before it. A tile of %d × %d sums would keep the "
                 "vector units busy."),
               TILE_ROWS, columns),
        format(_("Drag along the ruler of C.j, to %d."), columns));
  teach(&course, step(TW_STEP_SPLIT, tw_loop("C", "i"), TILE_ROWS, "io", "ii"), "ruler C.i", NULL,
        _("A split alone gains nothing; it makes room. Now cut the rows, so that six of them can "
          "share each load of B."),
        format(_("Drag along the ruler of C.i, to %d."), TILE_ROWS));
  teach(&course, step(TW_STEP_REORDER, "C", order("jo", "io", "ii")), "grip C.jo", "grip C.io",
        _("With C.jo outermost, a whole column of tiles reads the same narrow panel of B."),
        _("Drag C.jo by its grip up to C.io."));
  teach(&course, step(TW_STEP_REORDER, "C", order("k", "ii", "ji")), "grip C.k", "grip C.ii",
        _("The innermost loop still strides down a column of B. With the tile inside C.k, it runs "
          "along a row."),
        _("Drag C.k by its grip up to C.ii."));
  teach(&course, step(TW_STEP_TENSORIZE, tw_loop("C", "k"), intrinsic), "tool Tensorize",
        "loop C.k",
        _("The three inner loops are a small matmul. An intrinsic does that in vector registers."),
        format(_("Drop Tensorize on C.k, or draw a band around it, and choose %s."), intrinsic));
  teach(&course, step(TW_STEP_PACK, "B", tw_loop("C", "jo"), "Bp"), "tool Pack", "loop C.jo",
        _("The rows of the panel lie far apart, and crowd each other out of the cache. A pack "
          "copies them side by side, once."),
        _("Drop Pack on C.jo, on the part that says B."));
  teach(&course, step(TW_STEP_VECTORIZE, tw_loop("Bp", "ji")), "tool Vectorize", "loop Bp.ji",
        _("The copy still moves one number at a time."), _("Drop Vectorize on Bp.ji."));
  teach(&course, NULL, NULL, NULL,
        _("That is how a tuned library does it. It is proved for all sizes, and Export C gives it "
          "to you as plain C."),
        _("Finish, and the hints take it from here."));
  return course.lessons;
}

int tw_lessons_find_next(TwLessons lessons, const TwSchedule *schedule) {
  g_autofree char *nest = tw_func_to_text(tw_schedule_get_nest(schedule));
  int next = lessons.count - 1;
  while (next >= 0 && !g_str_equal(lessons.at[next].nest, nest))
    next--;
  return next;
}
