#include "analysis/select/shape.h"

#include "base/memory.h"

void text_list_add(TextList *list, const char *text)
{
    vec_push(list, string_copy(text));
}

void text_list_clear(TextList *list)
{
    VEC_EACH (text, list)
        free(*text);
    vec_free(list);
}

static TextList text_list_copy(const TextList *list)
{
    TextList copy = {0};
    VEC_EACH (text, list)
        text_list_add(&copy, *text);
    return copy;
}

void shape_push_step(Shape *shape, StepAction action, StepTarget target, const char *text)
{
    vec_push(&shape->steps, (Step){action, target, string_copy(text)});
}

bool shape_undo_step(Shape *shape)
{
    if (!shape->steps.count)
        return false;
    free(shape->steps.items[--shape->steps.count].text);
    return true;
}

static char *text_copy(const char *text)
{
    return text ? string_copy(text) : NULL;
}

Shape shape_copy(const Shape *shape)
{
    Shape copy = *shape;
    copy.event = text_copy(shape->event);
    copy.columns = text_list_copy(&shape->columns);
    copy.sort_by = text_copy(shape->sort_by);
    copy.tags = text_list_copy(&shape->tags);
    copy.group_by = text_copy(shape->group_by);
    copy.weigh_by = text_copy(shape->weigh_by);
    copy.threads = text_list_copy(&shape->threads);
    copy.processes = text_list_copy(&shape->processes);
    copy.recordings = text_list_copy(&shape->recordings);
    copy.mine = text_list_copy(&shape->mine);
    copy.not_mine = text_list_copy(&shape->not_mine);
    copy.kept = text_list_copy(&shape->kept);
    copy.steps = (__typeof__(copy.steps)){0};
    VEC_EACH (step, &shape->steps)
        shape_push_step(&copy, step->action, step->target, step->text);
    return copy;
}

void shape_clear_columns(Shape *shape)
{
    text_list_clear(&shape->columns);
    free(shape->sort_by);
    shape->sort_by = NULL;
}

void shape_free(Shape *shape)
{
    shape_clear_columns(shape);
    free(shape->event);
    text_list_clear(&shape->tags);
    free(shape->group_by);
    free(shape->weigh_by);
    text_list_clear(&shape->threads);
    text_list_clear(&shape->processes);
    text_list_clear(&shape->recordings);
    text_list_clear(&shape->mine);
    text_list_clear(&shape->not_mine);
    text_list_clear(&shape->kept);
    VEC_EACH (step, &shape->steps)
        free(step->text);
    vec_free(&shape->steps);
    *shape = (Shape){0};
}

void step_describe(const Step *step, Buffer *out)
{
    static const char *const actions[] = {"focus", "hide", "drop", "unfold"};
    const char *slash = step->target == TARGET_REGEX ? "/" : "";
    bool is_module = step->target == TARGET_MODULE;
    buffer_format(out, "%s %s%s%s", actions[step->action], is_module ? "module " : slash,
                  is_module ? path_base_name(step->text) : step->text, slash);
}
