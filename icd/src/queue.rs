//! Command-queues, and the path that every command takes into one.

use opencl_sys::*;
use smallvec::{SmallVec, smallvec};
use vkcl_layer::{self as layer, Command, QueueOptions};

use crate::abi::{Answer, Handle, In, Kind, Object, Out, Properties, Ref, Result, ensure, error};
use crate::context::Context;
use crate::device::Device;
use crate::event::Event;
use crate::trace;

pub const SUPPORTED_PROPERTIES: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

pub struct Queue {
    layer: layer::Queue,
    pub context: Ref<Context>,
    pub device: Ref<Device>,
    pub flags: cl_command_queue_properties,
    properties: Properties<cl_queue_properties>,
}

impl Kind for Queue {
    const NAME: &str = "command-queue";
    const INVALID: (cl_int, &str) = (CL_INVALID_COMMAND_QUEUE, "CL_INVALID_COMMAND_QUEUE");

    fn context(this: &Ref<Self>) -> Option<&Ref<Context>> {
        Some(&this.context)
    }
}

/// The last three parameters of a `clEnqueue*` call: `num_events_in_wait_list`, `event_wait_list`
/// and `event`.
pub struct Events(pub cl_uint, pub In<Handle<Event>>, pub Out<Handle<Event>>);

impl Object<Queue> {
    /// Checks the wait list, enqueues a command and returns its event if that is wanted.
    pub fn enqueue(
        self: &Ref<Queue>,
        kind: cl_command_type,
        command: Command,
        events: Events,
    ) -> Result {
        self.enqueue_or_run(kind, command, CL_FALSE, events)
    }

    /// As [`Self::enqueue`], and if `blocking` waits for the command.
    pub fn enqueue_or_run(
        self: &Ref<Queue>,
        kind: cl_command_type,
        command: Command,
        blocking: cl_bool,
        events: Events,
    ) -> Result {
        let Events(count, list, event) = events;
        let waits = self.wait_list(count, list)?;
        let command = trace::name(kind, command);
        let done = match blocking {
            CL_FALSE => self.layer.enqueue(command, &waits)?,
            _ => self.layer.enqueue_blocking(command, &waits)?,
        };
        self.give_event(kind, done, event);
        Ok(())
    }

    /// As [`Self::enqueue`], for commands that run one after another and have one event.
    pub fn enqueue_chain(
        self: &Ref<Queue>,
        kind: cl_command_type,
        mut commands: Vec<Command>,
        Events(count, list, event): Events,
    ) -> Result {
        let mut waits = self.wait_list(count, list)?;
        let last = commands.pop().unwrap_or_else(Command::nothing);
        for command in commands {
            waits = smallvec![self.layer.enqueue(trace::name(kind, command), &waits)?];
        }
        self.give_event(kind, self.layer.enqueue(trace::name(kind, last), &waits)?, event);
        Ok(())
    }

    fn give_event(
        self: &Ref<Queue>,
        kind: cl_command_type,
        done: layer::Event,
        event: Out<Handle<Event>>,
    ) {
        if !event.is_null() {
            event.write(Handle::new(Event::of_command(self, kind, done)));
        }
    }
}

impl Queue {
    fn wait_list(
        &self,
        count: cl_uint,
        list: In<Handle<Event>>,
    ) -> Result<SmallVec<[layer::Event; 4]>> {
        let malformed = |cause: crate::abi::Error| match cause.code {
            CL_INVALID_CONTEXT => cause,
            _ => error!(CL_INVALID_EVENT_WAIT_LIST, "{}", cause.reason),
        };
        let resolve = |event| {
            self.context
                .member::<Event>(event, "an entry of event_wait_list")
                .map(|event| event.layer.clone())
        };
        list.list(count, "event_wait_list")
            .and_then(|events| events.map(resolve).collect())
            .map_err(malformed)
    }
}

fn create(
    context: Ref<Context>,
    device: Ref<Device>,
    flags: cl_command_queue_properties,
    properties: Properties<cl_queue_properties>,
) -> Result<Handle<Queue>> {
    let has = |flag| flags & flag != 0;
    let known = SUPPORTED_PROPERTIES | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
    ensure!(
        !has(!known),
        CL_INVALID_VALUE,
        "{:#x} is not a command-queue property",
        flags & !known
    );
    ensure!(
        has(CL_QUEUE_ON_DEVICE) || !has(CL_QUEUE_ON_DEVICE_DEFAULT),
        CL_INVALID_VALUE,
        "CL_QUEUE_ON_DEVICE_DEFAULT needs CL_QUEUE_ON_DEVICE"
    );
    let options = QueueOptions {
        out_of_order: has(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
        profiling: has(CL_QUEUE_PROFILING_ENABLE),
    };
    ensure!(
        options.out_of_order || !has(CL_QUEUE_ON_DEVICE),
        CL_INVALID_VALUE,
        "CL_QUEUE_ON_DEVICE needs CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE"
    );
    ensure!(
        !has(CL_QUEUE_ON_DEVICE),
        CL_INVALID_QUEUE_PROPERTIES,
        "the device has no on-device queues"
    );
    let layer = layer::Queue::new(&context.layer, device.layer, options)?;
    Ok(Handle::new(Queue { layer, context, device, flags, properties }))
}

pub fn create_command_queue(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: cl_command_queue_properties,
) -> Result<Handle<Queue>> {
    let context = context.get("context")?;
    let device = context.device(device, "device")?.clone();
    create(context, device, properties, Properties::default())
}

pub fn create_command_queue_with_properties(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: In<cl_queue_properties>,
) -> Result<Handle<Queue>> {
    let context = context.get("context")?;
    let device = context.device(device, "device")?.clone();
    let properties = Properties::read(properties);
    if let Some(name) = properties.repeated() {
        return Err(error!(CL_INVALID_VALUE, "properties has {name:#x} more than once"));
    }
    let flags = properties.get(CL_QUEUE_PROPERTIES.into()).unwrap_or(0);
    for (name, _) in properties.pairs() {
        match cl_uint::try_from(name) {
            Ok(CL_QUEUE_PROPERTIES) => {}
            Ok(CL_QUEUE_SIZE) => ensure!(
                flags & CL_QUEUE_ON_DEVICE != 0,
                CL_INVALID_VALUE,
                "CL_QUEUE_SIZE needs CL_QUEUE_ON_DEVICE"
            ),
            _ => {
                return Err(error!(
                    CL_INVALID_VALUE,
                    "{name:#x} is not a supported command-queue property"
                ));
            }
        }
    }
    create(context, device, flags, properties)
}

pub fn release_command_queue(command_queue: Handle<Queue>) -> Result {
    // A lost device must not keep the queue from being released. Its commands' events tell of it.
    let _ = command_queue.get("command_queue")?.layer.flush();
    command_queue.release()
}

pub fn get_command_queue_info(
    command_queue: Handle<Queue>,
    name: cl_command_queue_info,
    size: usize,
    value: Out<u8>,
    size_ret: Out<usize>,
) -> Result {
    let queue = command_queue.get("command_queue")?;
    let answer = Answer::new(size, value, size_ret);
    match name {
        CL_QUEUE_CONTEXT => answer.put(queue.context.handle()),
        CL_QUEUE_DEVICE => answer.put(queue.device.handle()),
        CL_QUEUE_REFERENCE_COUNT => answer.put(queue.reference_count()),
        CL_QUEUE_PROPERTIES => answer.put(queue.flags),
        CL_QUEUE_PROPERTIES_ARRAY => queue.properties.answer(answer),
        CL_QUEUE_DEVICE_DEFAULT => answer.put(Handle::<Queue>::default()),
        CL_QUEUE_SIZE => {
            Err(error!(CL_INVALID_COMMAND_QUEUE, "only an on-device queue has a size"))
        }
        _ => Err(Answer::unknown(name)),
    }
}

pub fn flush(command_queue: Handle<Queue>) -> Result {
    Ok(command_queue.get("command_queue")?.layer.flush()?)
}

pub fn finish(command_queue: Handle<Queue>) -> Result {
    Ok(command_queue.get("command_queue")?.layer.finish()?)
}

pub fn enqueue_marker_with_wait_list(
    command_queue: Handle<Queue>,
    count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result {
    command_queue.get("command_queue")?.enqueue(
        CL_COMMAND_MARKER,
        Command::marker(),
        Events(count, waits, event),
    )
}

pub fn enqueue_barrier_with_wait_list(
    command_queue: Handle<Queue>,
    count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result {
    command_queue.get("command_queue")?.enqueue(
        CL_COMMAND_BARRIER,
        Command::barrier(),
        Events(count, waits, event),
    )
}

pub fn enqueue_marker(command_queue: Handle<Queue>, event: Out<Handle<Event>>) -> Result {
    command_queue.get("command_queue")?;
    ensure!(!event.is_null(), CL_INVALID_VALUE, "event is NULL");
    enqueue_marker_with_wait_list(command_queue, 0, In::NULL, event)
}

pub fn enqueue_barrier(command_queue: Handle<Queue>) -> Result {
    enqueue_barrier_with_wait_list(command_queue, 0, In::NULL, Out::NULL)
}

pub fn enqueue_wait_for_events(
    command_queue: Handle<Queue>,
    num_events: cl_uint,
    event_list: In<Handle<Event>>,
) -> Result {
    let queue = command_queue.get("command_queue")?;
    for event in event_list.non_empty(num_events, "event_list")? {
        queue.context.member(event, "an entry of event_list")?;
    }
    enqueue_barrier_with_wait_list(command_queue, num_events, event_list, Out::NULL)
}
