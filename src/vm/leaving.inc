// The handlers of the instructions that can leave their frame. This is part of the body of `interpret`.

HANDLER(RERAISE) {
    frame->ip = ip;
    ip = unwind_reraised(t, frame);
    if (!ip) goto escaped;
    DISPATCH();
}

#define RETURN_TO_CALLER(result)                      \
    do {                                              \
        outcome = (result);                           \
        if (UNLIKELY(frame->traits)) {                \
            frame->ip = ip;                           \
            goto leave_slowly;                        \
        }                                             \
        Frame *caller = frame->caller;                \
        ip = frame->continuation;                     \
        frame_unlink(t, frame);                       \
        frame_release_contents(frame);                \
        t->frames.top = (char *)frame;                \
        frame = caller;                               \
        store_call_result(frame, frame->ip, outcome); \
        DISPATCH();                                   \
    } while (0)

HANDLER(RETURN) { RETURN_TO_CALLER(take_operand(ip, LEFT, REGISTER(b))); }
HANDLER(RETURN_CONSTANT) { RETURN_TO_CALLER(hold(ip->constant)); }

HANDLER(START_GENERATOR) {
    frame->ip = ip;
    traits = frame->traits;
    continuation = frame->continuation;
    outcome = generator_start(t, frame);
    if (is_error(outcome)) goto raised;
    if (UNLIKELY(traits & FRAME_NEEDS_COMPLETING)) outcome = call_complete(t, t->frames.frame, traits, outcome);
    goto left_frame;
}

HANDLER(YIELD) {
    Value item = take_operand(ip, LEFT, REGISTER(b));
    frame->ip = ip;
    generator_unlink(t, generator_of(frame), GENERATOR_SUSPENDED);
    if (frame->traits & FRAME_CALLED_FROM_C) {
        frame->traits &= ~(uint64_t)FRAME_CALLED_FROM_C;
        return item;
    }
    ip = frame->continuation;
    frame = frame->caller;
    store_result(frame, frame->ip, item);
    DISPATCH();
}
