#include "scan/json_skeleton.h"

#include "scan/json_tokens.h"

/* In texts. A log of several shapes thus loses little to a skeleton that fits under half of it. */
enum { MOST_CREDIT = 4 * SPLIT_BATCH, TEXTS_BETWEEN_LESSONS = 1000 };

void skeleton_begin(Skeleton *skeleton, const char *text) {
    skeleton->count = 0;
    skeleton->copied_to = text;
    skeleton->spoilt = skeleton->wants_lesson = false;
}

static void add_bones(Skeleton *skeleton, const char *end, Joint joint, const FieldList *fields) {
    for (bool last = false; !last && !(skeleton->spoilt |= skeleton->count == MOST_BONES);) {
        size_t left = (size_t)(end - skeleton->copied_to);
        last = left <= VECTOR_SIZE;
        Bone *bone = &skeleton->bones[skeleton->count++];
        *bone = last ? (Bone){.length = (uint32_t)left, .joint = joint, .fields = fields}
                     : (Bone){.length = VECTOR_SIZE};
        memcpy(bone->text, skeleton->copied_to, bone->length);
        skeleton->copied_to += bone->length;
    }
}

void skeleton_add(Skeleton *skeleton, const char *start, const char *end, const FieldList *fields) {
    if (*start == '{' || *start == '[') {
        skeleton->spoilt |= fields != NULL;
        return;
    }
    bool is_string = *start == '"';
    add_bones(skeleton, start + is_string, is_string ? THEN_STRING : THEN_BARE, fields);
    skeleton->copied_to = end;
}

void skeleton_end(Skeleton *skeleton, const char *end, bool valid) {
    if (valid)
        add_bones(skeleton, end, THEN_NOTHING, NULL);
    skeleton->credit = valid && !skeleton->spoilt ? SPLIT_BATCH : -1;
}

/* Returns where the text goes on, or NULL. A wanted string with escapes would need memory, so it does not
 * fit. */
KERNEL const char *fit_bone(const Bone *bone, const char *at, const char *end, Value *row, const Joint joint,
                            const bool wide) {
    if (RARELY(end - at < (ptrdiff_t)bone->length || !vector_same(at, bone->text, bone->length, wide)))
        return NULL;
    at += bone->length;
    JsonCursor cursor = json_cursor(at, (size_t)(end - at));
    if (RARELY(joint == THEN_STRING ? !json_take_string(&cursor, wide) || (cursor.escaped && bone->fields)
                                    : joint == THEN_BARE && !json_take_bare(&cursor)))
        return NULL;
    for (const FieldList *list = bone->fields; list; list = list->next)
        row[list->field] =
            joint == THEN_STRING ? json_string(&cursor, at, NULL) : json_value(&cursor, at, NULL);
    return cursor.at;
}

/* Each step along a text waits for the one before, so the texts take each step side by side. */
KERNEL void fit_bone_to_all(const Bone *bone, const char **places, const Value *texts, size_t count,
                            Value *rows, size_t width, const Joint joint, const bool wide) {
    for (size_t i = 0; i < count; i++)
        if (places[i])
            places[i] =
                fit_bone(bone, places[i], texts[i].text + texts[i].length, rows + i * width, joint, wide);
}

KERNEL uint32_t fit(const Skeleton *skeleton, const Value *texts, size_t count, Value *rows, size_t width,
                    const bool wide) {
    const char *places[SPLIT_BATCH];
    for (size_t i = 0; i < count; i++)
        places[i] = texts[i].text;
    for (size_t i = 0; i < skeleton->count; i++) {
        const Bone bone = skeleton->bones[i];
        if (bone.joint == THEN_STRING)
            fit_bone_to_all(&bone, places, texts, count, rows, width, THEN_STRING, wide);
        else
            fit_bone_to_all(&bone, places, texts, count, rows, width, bone.joint, wide);
    }
    uint32_t fitted = 0;
    for (size_t i = 0; i < count; i++)
        fitted |= (uint32_t)(places[i] == texts[i].text + texts[i].length) << i;
    return fitted;
}

WIDE static uint32_t fit_wide(const Skeleton *skeleton, const Value *texts, size_t count, Value *rows,
                              size_t width) {
    return fit(skeleton, texts, count, rows, width, true);
}

uint32_t skeleton_fit(Skeleton *skeleton, const Value *texts, size_t count, Value *rows, size_t width,
                      bool wide) {
    uint32_t fitted = 0;
    if (skeleton->credit > 0) {
        memset(rows, 0, count * width * sizeof *rows);
        fitted = wide ? fit_wide(skeleton, texts, count, rows, width)
                      : fit(skeleton, texts, count, rows, width, false);
    }
    skeleton->wants_lesson = !skeleton->count || skeleton->credit < -TEXTS_BETWEEN_LESSONS;
    skeleton->credit += 2 * __builtin_popcount(fitted) - (int)count;
    skeleton->credit = skeleton->credit < MOST_CREDIT ? skeleton->credit : MOST_CREDIT;
    return fitted;
}
