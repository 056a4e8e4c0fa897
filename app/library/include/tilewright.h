/* libtilewright: load kernels, schedule them, run passes, emit C and check it.
 *
 * Compile with `pkg-config --cflags --libs tilewright`. Free a returned `char *` with g_free; all
 * that is returned as const is lent. A function that takes a GError returns false or NULL when it
 * sets it. One thread uses a driver at a time. */
#ifndef TILEWRIGHT_H
#define TILEWRIGHT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

G_BEGIN_DECLS
#pragma GCC visibility push(default)

typedef struct TwDriver TwDriver;           /* a file, its schedules, and how to compile them */
typedef struct TwRegistry TwRegistry;       /* the passes that a step can name */
typedef struct TwModule TwModule;           /* a set of named functions */
typedef struct TwFunction TwFunction;       /* one kernel's loops; immutable */
typedef struct TwNode TwNode;               /* a statement, expression or tensor; immutable */
typedef struct TwPassContext TwPassContext; /* one run of one pass; it owns what the pass builds */

/* Passes */

/* Returns `function`, a new one, or NULL to remove it from the module. See tw_pass_fail. */
typedef const TwFunction *(*TwPassCallback)(const TwFunction *function, const TwModule *module,
                                            TwPassContext *context);

/* Only `name` and `run` are needed. Leave the other fields zero. */
typedef struct {
  const char *name;
  TwPassCallback run;
  const char *summary;
  int opt_level;       /* it runs at this level and above */
  const char *before;  /* the pass that it runs before… */
  const char *after;   /* …or after; with neither, it follows "synchronize", the first */
  const char *options; /* those that it takes, as "limit=8 prefix=TEXT"; "*" for any */
  void *data;          /* its own state; the editor may run a pass on several threads at once */
  GDestroyNotify destroy;
  void *reserved[4];
} TwPassInfo;

bool tw_register_pass(TwRegistry *registry, const TwPassInfo *info, GError **error);
/* A plugin defines this, and registers its passes in it. */
bool tw_plugin_init(TwRegistry *registry, GError **error);

void *tw_pass_get_data(const TwPassContext *context);
const char *tw_pass_get_option(const TwPassContext *context, const char *name); /* or NULL */
const char *tw_pass_get_target(const TwPassContext *context);                   /* never "native" */
int tw_pass_get_opt_level(const TwPassContext *context);
/* Stops the compilation with a message, whatever the pass returns. Returns NULL. */
const TwFunction *tw_pass_fail(TwPassContext *context, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Modules and functions */

int tw_module_count_functions(const TwModule *module);
const TwFunction *tw_module_get_function(const TwModule *module, int index);

const char *tw_function_get_name(const TwFunction *function);
const char *tw_function_get_attr(const TwFunction *function, const char *name); /* or NULL */
int tw_function_count_params(const TwFunction *function);
const TwNode *tw_function_get_param(const TwFunction *function, int index); /* a var or a tensor */
const TwNode *tw_function_get_body(const TwFunction *function);
char *tw_function_to_text(const TwFunction *function);
char *tw_function_to_json(const TwFunction *function);
/* Both this and tw_node_equal ignore the names of what the code itself binds. */
bool tw_function_equal(const TwFunction *a, const TwFunction *b);

const TwFunction *tw_function_with_body(TwPassContext *context, const TwFunction *function,
                                        const TwNode *body);
/* The attributes `c.prelude` and `c.link` supply C text and a file for external calls. */
const TwFunction *tw_function_with_attr(TwPassContext *context, const TwFunction *function,
                                        const char *name, const char *value);
/* A note is shown to the user with the IR. */
const TwFunction *tw_function_with_note(TwPassContext *context, const TwFunction *function,
                                        const char *note);
/* Fixes a size or a scalar, and drops it from the signature. */
const TwFunction *tw_function_specialize(TwPassContext *context, const TwFunction *function,
                                         const char *name, const char *value);

/* Nodes
 *
 *   kind                        name        children
 *   "block"                                 statements
 *   "for"                       variable    var, begin, end, body
 *   "if"                                    test, body[, else]
 *   "let"                       variable    var, value, body
 *   "alloc"                     tensor      body
 *   "store"                     tensor      indices…, value
 *   "prefetch", "load", "address"  tensor   indices…
 *   "call"                      intrinsic   [the loops that it stands for]
 *   "setup"                     state       arguments…
 *   "wait"                      queue       [the slot of its ticket]
 *   "eval"                                  an extern
 *   "extern"                    C function  arguments…
 *   "tensor"                    its own     extents…
 *   "var"                       its own
 *   "const"
 *   "cast", "+", "select", …                operands…
 *
 * Later versions may add kinds. Types are those of the language, and "index" for sizes, loop
 * variables and indices. */

const char *tw_node_get_kind(const TwNode *node);
bool tw_node_is(const TwNode *node, const char *kind);
const char *tw_node_get_name(const TwNode *node);     /* or NULL */
const char *tw_node_get_type(const TwNode *node);     /* of a store, its value's; else NULL */
int tw_node_get_lanes(const TwNode *node);            /* above 1 only after `vectorize` */
const char *tw_node_get_stage(const TwNode *node);    /* that a statement works for, or NULL */
const TwNode *tw_node_get_tensor(const TwNode *node); /* that it accesses or allocates, or NULL */
/* Of a view: the var that holds the stride of a dimension. NULL for a dimension that is dense. */
const TwNode *tw_node_get_stride(const TwNode *tensor, int dimension);
int tw_node_count_children(const TwNode *node);
const TwNode *tw_node_get_child(const TwNode *node, int index); /* NULL past the end */
bool tw_node_get_int(const TwNode *node, int64_t *value);       /* whether it is such a constant */
bool tw_node_get_float(const TwNode *node, double *value);
char *tw_node_to_text(const TwNode *node);
bool tw_node_equal(const TwNode *a, const TwNode *b);

/* Visits every statement and expression, children first. */
void tw_node_visit(const TwNode *node, void (*visit)(const TwNode *node, void *data), void *data);

/* Returns a replacement for `node`, or NULL to leave it. */
typedef const TwNode *(*TwRewriteCallback)(const TwNode *node, TwPassContext *context, void *data);
/* What `before` replaces is not entered. `after` sees a node whose children are rewritten. Either
 * may be NULL. */
const TwNode *tw_node_rewrite(TwPassContext *context, const TwNode *node, TwRewriteCallback before,
                              TwRewriteCallback after, void *data);
const TwNode *tw_node_substitute(TwPassContext *context, const TwNode *node, const TwNode *var,
                                 const TwNode *value);

/* Builders. One that is misused fails the pass and returns NULL, which every builder passes on. */

const TwNode *tw_build_int(TwPassContext *context, const char *type, int64_t value);
const TwNode *tw_build_float(TwPassContext *context, const char *type, double value);
const TwNode *tw_build_var(TwPassContext *context, const char *name, const char *type);
/* `op` is an operator or function of the language, a type to cast to, or as "bitcast f32". */
const TwNode *tw_build_op(TwPassContext *context, const char *op, const TwNode *const *operands,
                          int count);
/* A call of a C function that returns `type`; with a NULL type, a statement. */
const TwNode *tw_build_extern(TwPassContext *context, const char *type, const char *name,
                              const TwNode *const *arguments, int count);
const TwNode *tw_build_load(TwPassContext *context, const TwNode *tensor,
                            const TwNode *const *indices, int count);
/* A pointer to the element that a load or a store accesses, as an argument of an extern. */
const TwNode *tw_build_address(TwPassContext *context, const TwNode *access);
/* Writes `value` to the element that a load or a store accesses. */
const TwNode *tw_build_store(TwPassContext *context, const TwNode *access, const TwNode *value);
const TwNode *tw_build_block(TwPassContext *context, const TwNode *const *statements, int count);
const TwNode *tw_build_for(TwPassContext *context, const TwNode *var, const TwNode *begin,
                           const TwNode *end, const TwNode *body);
/* `otherwise` may be NULL. */
const TwNode *tw_build_if(TwPassContext *context, const TwNode *test, const TwNode *body,
                          const TwNode *otherwise);
const TwNode *tw_build_let(TwPassContext *context, const TwNode *var, const TwNode *value,
                           const TwNode *body);
/* A scratch tensor, which exists inside tw_build_alloc. Its extents are in the sizes alone. */
const TwNode *tw_build_tensor(TwPassContext *context, const char *name, const char *type,
                              const TwNode *const *extents, int count);
const TwNode *tw_build_alloc(TwPassContext *context, const TwNode *tensor, const TwNode *body);

/* The driver. `kernel` may be NULL if the file has only one. */

TwDriver *tw_driver_new(void);
void tw_driver_free(TwDriver *driver);

/* A `.tw` or `.twproj` file. Each kernel starts with its default schedule. */
bool tw_driver_load_file(TwDriver *driver, const char *path, GError **error);
bool tw_driver_load_text(TwDriver *driver, const char *text, GError **error);
/* "none" is the schedule of no steps. */
bool tw_driver_choose_schedule(TwDriver *driver, const char *kernel, const char *name,
                               GError **error);
/* A step on each line. If one is refused, none is applied. */
bool tw_driver_apply_steps(TwDriver *driver, const char *kernel, const char *steps, GError **error);

TwRegistry *tw_driver_get_registry(TwDriver *driver);
bool tw_driver_load_plugin(TwDriver *driver, const char *path, GError **error);
/* One, or several as in "avx512,avx2,generic". Each kernel takes the schedules that suit them. */
void tw_driver_set_target(TwDriver *driver, const char *target);
void tw_driver_set_opt_level(TwDriver *driver, int level);
/* Adds a pass for every function: "NAME key=value…". */
void tw_driver_add_pass(TwDriver *driver, const char *pass);
void tw_driver_require_pass(TwDriver *driver, const char *name);
void tw_driver_disable_pass(TwDriver *driver, const char *name);
typedef void (*TwHookCallback)(const char *pass, const TwModule *module, void *data);
void tw_driver_set_hooks(TwDriver *driver, TwHookCallback before, TwHookCallback after, void *data);

/* Runs the pipeline; or, if `sequence` is not NULL, only its passes, written as for
 * tw_driver_add_pass and ended by NULL. The module lasts until the driver is freed. */
const TwModule *tw_driver_run_passes(TwDriver *driver, const char *const *sequence, GError **error);
/* Every kernel that the passes leave. The source includes the header as `header_name`. */
bool tw_driver_emit_c(TwDriver *driver, const char *header_name, char **source, char **header,
                      GError **error);
/* Compiles and runs the kernel against the interpreter. A wrong result is an error too. */
bool tw_driver_check(TwDriver *driver, const char *kernel, GError **error);
/* A sentence that names the first step or pass after which the result is wrong. */
char *tw_driver_blame(TwDriver *driver, const char *kernel, GError **error);

/* `file:line:column: error: …`, with the line, a caret, and any steps that would help. */
char *tw_describe_error(const GError *error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwDriver, tw_driver_free)

#pragma GCC visibility pop
G_END_DECLS

#endif
