//! Random sequences of commands, checked against a model of memory.
//!
//! Threads share queues of every kind on every device. Each has buffers, images and blocks of host
//! memory of its own. It applies each command to its model as it enqueues it, and lists only the
//! events that OpenCL's rules require, so a driver that orders too little gives other bytes.

#![expect(unsafe_code, reason = "commands that do not block need the C interface")]

mod commands;
mod object;

use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;
use vkcl_client::sys::*;
use vkcl_client::{Context, Event, Kernel, Platform, Program, Queue, check, cl};

use object::{Object, Use};

const SOURCE: &str = "
kernel void mix(global uchar *to, global const uchar *from, uint to_at, uint from_at) {
    size_t i = get_global_id(0);
    to[to_at + i] = to[to_at + i] * 3 + from[from_at + i];
}";
const OBJECTS: usize = 9;

/// Callbacks that have been set and have not run.
static OWED_CALLBACKS: AtomicUsize = AtomicUsize::new(0);

/// A context of all the platform's devices, with its queues.
pub struct World {
    context: Context,
    /// Each queue, and whether it is in order.
    queues: Vec<(Queue, bool)>,
    program: Program,
}

impl World {
    /// Opens the first platform.
    pub fn open() -> Self {
        let devices = Platform::all().unwrap()[0].devices().unwrap();
        let context = Context::new(&devices).unwrap();
        let kinds = [0, 0, CL_QUEUE_PROFILING_ENABLE, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE];
        let queues = devices.iter().flat_map(|&device| kinds.map(|kind| (device, kind)));
        let in_order = |kind| kind != CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        let queues = queues.map(|(it, kind)| (context.queue(it, kind).unwrap(), in_order(kind)));
        Self { queues: queues.collect(), program: context.build(SOURCE, "").unwrap(), context }
    }

    /// Runs one sequence on each thread, with seeds that count up. Panics at the first wrong byte,
    /// or if a callback for an event or for the end of a buffer never runs.
    pub fn run(&self, first_seed: u64, threads: u64, steps: u32) {
        thread::scope(|scope| {
            for seed in first_seed..first_seed + threads {
                let thread = thread::Builder::new().name(format!("seed {seed}"));
                thread.spawn_scoped(scope, move || Actor::new(self, seed).run(steps)).unwrap();
            }
        });
        let deadline = Instant::now() + Duration::from_secs(60);
        while OWED_CALLBACKS.load(Ordering::Acquire) > 0 {
            assert!(Instant::now() < deadline, "a callback never ran");
            thread::sleep(Duration::from_millis(1));
        }
    }
}

/// The state of one thread.
struct Actor<'a> {
    world: &'a World,
    rng: Rng,
    kernel: Kernel,
    objects: Vec<Object>,
    /// User events that it has yet to set, and the status for each. It sets them before it waits.
    gates: Vec<(Event, cl_int)>,
    /// Commands that wait for a user event that will fail.
    doomed: Vec<Event>,
}

/// A command that is about to be enqueued.
struct Step {
    queue: usize,
    /// The indices of what it reads and writes.
    source: Option<usize>,
    target: usize,
    waits: Vec<cl_event>,
    is_doomed: bool,
}

impl<'a> Actor<'a> {
    fn new(world: &'a World, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let objects = (0..OBJECTS).map(|at| Object::new(&world.context, at, &mut rng)).collect();
        let kernel = world.program.kernel("mix").unwrap();
        Self { world, rng, kernel, objects, gates: Vec::new(), doomed: Vec::new() }
    }

    fn run(mut self, steps: u32) {
        for _ in 0..steps {
            let (index, queue) = (self.rng.usize(..OBJECTS), self.any_queue());
            let (queue, _) = &self.world.queues[queue];
            match self.rng.u8(..100) {
                0..55 => self.copy(),
                55..70 => self.launch(),
                70..80 => self.fill(),
                80..85 => self.map(),
                85..89 => self.verify(index),
                89..92 => self.replace(index),
                92..94 => self.open_gates(),
                94..96 => drop(queue.marker(&[]).unwrap()),
                96..97 => drop(queue.barrier(&[]).unwrap()),
                97..99 => queue.flush().unwrap(),
                _ => {
                    self.open_gates();
                    queue.finish().unwrap();
                }
            }
        }
        (0..OBJECTS).for_each(|index| self.verify(index));
        for event in &self.doomed {
            assert!(event.wait().is_err() && event.status().unwrap() < 0);
        }
    }

    fn any_queue(&mut self) -> usize {
        // Runs of commands on one queue are what is batched.
        if self.rng.bool() { 0 } else { self.rng.usize(..self.world.queues.len()) }
    }

    fn open_gates(&mut self) {
        self.rng.shuffle(&mut self.gates);
        self.gates.drain(..).for_each(|(gate, status)| gate.set_status(status).unwrap());
    }

    /// Chooses a queue, and lists what a command must wait for. One that blocks gets no gate.
    fn step(&mut self, source: Option<usize>, target: usize, blocks: bool) -> Step {
        let queue = self.any_queue();
        let target_uses = self.objects[target].writer.iter().chain(&self.objects[target].readers);
        let conflicts = target_uses.chain(source.and_then(|at| self.objects[at].writer.as_ref()));
        let is_implied = |earlier: &&Use| earlier.queue == queue && self.world.queues[queue].1;
        let mut waits: Vec<_> =
            conflicts.filter(|it| !is_implied(it)).map(|it| it.event.raw()).collect();
        let mut is_doomed = false;
        if blocks {
            self.open_gates();
        } else if self.rng.u8(..20) == 0 {
            is_doomed = self.rng.u8(..4) == 0;
            let gate = self.world.context.user_event().unwrap();
            waits.push(gate.raw());
            self.gates.push((gate, if is_doomed { -99 } else { CL_COMPLETE }));
        }
        Step { queue, source, target, waits, is_doomed }
    }

    /// Enqueues a command. `call` is given the queue and the last three arguments. True if the
    /// command will run.
    fn enqueue(
        &mut self,
        step: Step,
        call: impl FnOnce(cl_command_queue, cl_uint, *const cl_event, *mut cl_event) -> cl_int,
    ) -> bool {
        extern "C" fn ended(_: cl_event, _: cl_int, _: *mut std::ffi::c_void) {
            OWED_CALLBACKS.fetch_sub(1, Ordering::Release);
        }
        let list = if step.waits.is_empty() { std::ptr::null() } else { step.waits.as_ptr() };
        let (queue, mut event) = (self.world.queues[step.queue].0.raw(), std::ptr::null_mut());
        check("a command", call(queue, step.waits.len() as _, list, &raw mut event)).unwrap();
        if self.rng.u8(..10) == 0 {
            OWED_CALLBACKS.fetch_add(1, Ordering::Relaxed);
            // SAFETY: the event is valid, and the callback uses no pointer.
            let code =
                unsafe { cl!(clSetEventCallback(event, 0, Some(ended), std::ptr::null_mut())) };
            assert_eq!(code, CL_SUCCESS);
        }
        // SAFETY: the call gave us this reference.
        let event = unsafe { Event::from_raw(event) };
        if step.is_doomed {
            self.doomed.push(event);
            return false;
        }
        let used = Use { event: Rc::new(event), queue: step.queue };
        step.source.into_iter().for_each(|at| self.objects[at].readers.push(used.clone()));
        let target = &mut self.objects[step.target];
        (target.writer, target.readers) = (Some(used), Vec::new());
        true
    }

    fn verify(&mut self, index: usize) {
        self.open_gates();
        let queue = self.any_queue();
        self.objects[index].verify(&self.world.queues[queue].0);
    }

    /// Releases an object that commands may still be using.
    fn replace(&mut self, index: usize) {
        if self.objects[index].is_host() {
            self.verify(index);
        }
        self.objects[index] = Object::new(&self.world.context, index, &mut self.rng);
    }
}

impl Drop for Actor<'_> {
    fn drop(&mut self) {
        // After a panic, other threads would wait for ever, or use host memory that is gone.
        if thread::panicking() {
            std::process::exit(101);
        }
    }
}
