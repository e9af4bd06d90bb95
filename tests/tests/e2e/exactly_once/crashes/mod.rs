//! A worker killed just before, and just after, each step of the protocols. The product has no hook for this:
//! the sandbox holds an MQ call, or a proxy holds a Kafka request, until the worker is dead.

/// Makes the tests `NAME::before` and `NAME::after` of each step.
macro_rules! at_each_boundary {
    ($scenario:ident: $($name:ident = $step:ident,)*) => {$(
        mod $name {
            #[test]
            fn before() {
                super::$scenario(super::Step::$step, super::When::Before);
            }

            #[test]
            fn after() {
                super::$scenario(super::Step::$step, super::When::After);
            }
        }
    )*};
}

mod controls;
mod draining;
mod scene;
mod sink;
mod source;
mod steps;
mod zombies;
