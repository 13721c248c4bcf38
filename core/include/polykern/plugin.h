/* The interface between polykern and a backend: libpolykern_<name>.so exports `polykern_plugin` and nothing else.
 * C++ authors implement the classes of backends/common/backend.hpp, and its adapter makes this table.
 *
 * Any function may be called from any thread, and beside any other. On one device, calls that have returned take effect
 * in the order in which they were made, whether or not the work has finished: a buffer may be overwritten or freed, and
 * a program released, right after a launch that uses it.
 *
 * The calling thread has the default floating-point mode and the C locale. No call is in progress at a fork. A device
 * of the kind POLYKERN_HOST_CPU is still used in the child, and while the process exits; the others are not. */
#ifndef POLYKERN_PLUGIN_H
#define POLYKERN_PLUGIN_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming,performance-enum-size): this header is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Changes only if an existing entry does. New entries go at the end of a struct that has a `size`, which then
 * tells. The other structs never grow. */
#define POLYKERN_PLUGIN_VERSION 1

/** How a call went. */
typedef enum polykern_status {
  POLYKERN_OK = 0,
  POLYKERN_UNSUPPORTED = 1, /**< This device cannot do it; another may. */
  POLYKERN_INVALID = 2,     /**< No device could: the kernel or its arguments are at fault. */
  POLYKERN_OUT_OF_MEMORY = 3,
  POLYKERN_DEVICE_LOST = 4,
  POLYKERN_FAULT = 5 /**< The backend has a bug. Another device may do it. */
} polykern_status;

/** Filled, with a terminating zero, by a call that does not return POLYKERN_OK. */
typedef struct polykern_message {
  char text[1024];
} polykern_message;

/** The type of a buffer's elements. */
typedef enum polykern_element {
  POLYKERN_U8 = 0,
  POLYKERN_I8 = 1,
  POLYKERN_U16 = 2,
  POLYKERN_I16 = 3,
  POLYKERN_I32 = 4,
  POLYKERN_U32 = 5,
  POLYKERN_F32 = 6,
  POLYKERN_F64 = 7,
  POLYKERN_I64 = 8,
  POLYKERN_U64 = 9
} polykern_element;

/** What ranks a device. */
typedef enum polykern_device_kind {
  POLYKERN_DISCRETE_GPU = 0,
  POLYKERN_INTEGRATED_GPU = 1,
  POLYKERN_HOST_CPU = 2,
  POLYKERN_SOFTWARE_GPU = 3 /**< A GPU driver that runs on the CPU. */
} polykern_device_kind;

/** These four are the backend's own to define. */
typedef struct polykern_device polykern_device;
typedef struct polykern_buffer polykern_buffer;
typedef struct polykern_program polykern_program;
typedef struct polykern_timer polykern_timer;

/** Its strings need last only for the callback. */
typedef struct polykern_device_info {
  size_t size;
  polykern_device_kind kind;
  const char* name;
  const char* driver; /**< Its name and version. */
} polykern_device_info;

/** An option, or a capability. */
typedef struct polykern_option {
  const char* name;
  const char* value;
} polykern_option;

/** A tensor that a launch reads or changes. */
typedef struct polykern_input {
  polykern_buffer* buffer; /**< If the kernel changes it, the launch holds it nowhere else. */
  const int64_t* shape;    /**< Outermost first; the kernel gives the rank. */
} polykern_input;

/** Each array has as many entries as the kernel declares, and each value is within the kernel's bounds for it. */
typedef struct polykern_launch {
  size_t size;
  int32_t grid[3]; /**< x, y, z; none is 0. */
  const polykern_input* inputs;
  const uint64_t* scalars; /**< The bits of each, zero-extended. */
  polykern_buffer* const* outputs;
} polykern_launch;

/** What `wait` knows a launch by. */
typedef struct polykern_ticket {
  uint64_t id;
  /** Not 0 if the kernel itself may fail, as by a loop that is cut short. The caller then waits for this ticket, once,
   * before it uses the outputs. */
  int32_t must_wait;
} polykern_ticket;

/** A 2-D texture in the share group of the EGL context that the options `egl_display` and `egl_context` name.
 * Only the backends `gl` and `gles2` are given those. */
typedef struct polykern_texture {
  size_t size;
  uint32_t name;
  polykern_element element; /**< u8 or f32. */
  int32_t rows;
  int32_t columns;
  int32_t channels; /**< 4, or for f32 also 1. */
  int32_t flipped;  /**< Not 0 if the buffer's first row is the texture's last. */
} polykern_texture;

/** All that a backend does. */
typedef struct polykern_plugin_table {
  size_t size;
  uint32_t version;

  /** Calls `found` for each device, in the order of the indices that `open` takes. With none, it fails and says why. */
  polykern_status (*list_devices)(void (*found)(void* context, const polykern_device_info*), void* context,
                                  polykern_message*);
  /** `options` are those that the user gave to this backend; one that it does not know is POLYKERN_INVALID. */
  polykern_status (*open)(uint32_t index, const polykern_option* options, size_t option_count, polykern_device**,
                          polykern_message*);
  /** Waits for work in flight. Every buffer, program and timer has been given back by then. */
  void (*close)(polykern_device*);
  /** Calls `found` for each limit or ability, for people to read. The library heeds a few. "groups" is "yes" if
   * `compile` may be given scheduled kernels. "launch_tensors", "launch_outputs" and "launch_scalars" are the most
   * inputs and outputs together, outputs, and scalars that it gives a kernel by fusing; else they are 9, 1 and 16. */
  polykern_status (*capabilities)(polykern_device*, void (*found)(void* context, const polykern_option*), void* context,
                                  polykern_message*);

  /** Room for `count` elements, which may be 0. The contents are undefined. */
  polykern_status (*allocate)(polykern_device*, polykern_element, uint64_t count, polykern_buffer**, polykern_message*);
  void (*free)(polykern_device*, polykern_buffer*);
  /** Fills the whole buffer. `data` is not used after the call. */
  polykern_status (*upload)(polykern_device*, polykern_buffer*, const void* data, polykern_message*);
  /** Reads the whole buffer, after the work that writes it. */
  polykern_status (*download)(polykern_device*, polykern_buffer*, void* data, polykern_message*);

  /** `ir` is a structured cell kernel in the IR's byte format, or from scan and sort a scheduled one, which may be
   * declined. */
  polykern_status (*compile)(polykern_device*, const uint8_t* ir, size_t ir_size, polykern_program**,
                             polykern_message*);
  void (*release)(polykern_device*, polykern_program*);
  /** Starts the work, and need not wait for it. Tickets' ids rise. */
  polykern_status (*launch)(polykern_device*, polykern_program*, const polykern_launch*, polykern_ticket*,
                            polykern_message*);
  /** Returns when that launch and all before it have finished, with how that launch went. */
  polykern_status (*wait)(polykern_device*, uint64_t ticket, polykern_message*);

  /* Optional from here on: an entry may be null, or lie beyond `size`. */

  /** The buffer's memory if the host can use it directly, else null. Such a device finishes a launch in the call. */
  void* (*host_address)(polykern_device*, polykern_buffer*);
  /** The code that the backend generated, for logs. It lives as long as the program. */
  const char* (*generated_code)(polykern_device*, polykern_program*);
  /** A line for logs on how the program was scheduled and whether a cache had it. It lives as long as the program. */
  const char* (*summary)(polykern_device*, polykern_program*);
  /** Calls `written` once with the kernel as code for a target of `polykern export`. It needs no device. */
  polykern_status (*export_code)(const char* target, const uint8_t* ir, size_t ir_size,
                                 void (*written)(void* context, const char* code, size_t size), void* context,
                                 polykern_message*);
  /** Fills the whole buffer. The texture is not used after the call. */
  polykern_status (*read_texture)(polykern_device*, const polykern_texture*, polykern_buffer*, polykern_message*);
  /** Makes a texture with the buffer's numbers, ready for use, and sets its `name`. It is the caller's to delete. */
  polykern_status (*write_texture)(polykern_device*, polykern_buffer*, polykern_texture*, polykern_message*);
  /** From a call with `on` not 0 to its match with 0, launches may be kept back to be submitted together. Such pairs
   * may overlap, and a wait still waits. A failure shows in a later call. */
  void (*gather)(polykern_device*, int32_t on);
  /** Fills a buffer from another of the same element and count. Without it, the numbers go through the host. */
  polykern_status (*copy)(polykern_device*, polykern_buffer* from, polykern_buffer* to, polykern_message*);
  /** 0 if no ticket of this program has `must_wait`, and none of its cells can fail. Only then is a kernel that changes
   * its inputs given a tensor's own buffer; otherwise it gets a copy, which is dropped if the launch fails. */
  int32_t (*may_fail)(polykern_device*, polykern_program*);
  /** A buffer that is the caller's own memory, which is aligned to its element, and around which nothing may be read.
   * It lasts for one launch, which must finish in the call. Without this, the numbers are copied. */
  polykern_status (*borrow)(polykern_device*, polykern_element, uint64_t count, void* memory, polykern_buffer**,
                            polykern_message*);
  /** How many values of `polykern_element` it knows, or 0 for those up to POLYKERN_F64. In place of any other it is
   * asked for as many bytes of POLYKERN_U32. */
  uint32_t element_count;
  /** Calls `found` for the first devices of `list_devices`, at least up to the last that is no software GPU. That may
   * be none. It lets the library rank the hardware without loading a software driver. */
  polykern_status (*list_hardware)(void (*found)(void* context, const polykern_device_info*), void* context,
                                   polykern_message*);
  /** `ir` is a program of several stages. With POLYKERN_OK, `compile` may be given those bytes, and its launches have
   * the program's inputs, scalars and outputs. POLYKERN_UNSUPPORTED says why the stages are better run one by one. */
  polykern_status (*fuses)(polykern_device*, const uint8_t* ir, size_t ir_size, polykern_message*);
  /** For a profile: a timer for one launch, or null if the device cannot time its own work. The library then waits for
   * the launch, and reads the host's clock. A plugin that has this entry has the next three too. */
  polykern_timer* (*make_timer)(polykern_device*);
  void (*free_timer)(polykern_device*, polykern_timer*);
  /** As `launch`, and the timer measures how long the device works on it. It may be freed right afterwards. */
  polykern_status (*launch_timed)(polykern_device*, polykern_program*, const polykern_launch*, polykern_timer*,
                                  polykern_ticket*, polykern_message*);
  /** After `wait` has returned for its launch: the time in seconds, or a negative number if it is not known. */
  double (*read_timer)(polykern_device*, polykern_timer*);
} polykern_plugin_table;

/** The one symbol of a plugin. The table lives as long as the process. */
__attribute__((visibility("default"))) const polykern_plugin_table* polykern_plugin(void);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming,performance-enum-size) */

#endif
